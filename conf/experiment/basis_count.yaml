name: basis_count  # section 5.4
size: 50
steps: 20000
functions: [4, 6, 9, 16, 25, 36]
score: monte_carlo
candidates_per_function: 20
elite: 0.05
iterations: 25  # smoothing slows the tuned search
plain_iterations: 10
methods: [em, cross_entropy_plain]
