name: large  # section 5.3
size: 500
steps: 500000
functions: [11]
score: monte_carlo
spacing: 10
candidates: 200
elite: 0.05
iterations: 250
centre_spread: 0.1
spread_smoothing: 0.15
methods: [cross_entropy_plain, polished]
