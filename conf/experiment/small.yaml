name: small  # section 5.2
size: 25
steps: 10000
functions: [11]
score: bellman
candidates: 100
elite: 0.1
iterations: 150
methods: [cross_entropy_plain, random_search, gradient, gradient_through, polished]
