name: mlp
width: null  # from the number of inputs
depth: 2
epochs: 300
