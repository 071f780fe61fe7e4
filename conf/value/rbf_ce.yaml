name: rbf_ce
width: 40  # basis functions
epochs: 20  # cross-entropy iterations
