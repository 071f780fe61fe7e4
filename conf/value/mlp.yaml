name: mlp
width: 48
depth: 2
epochs: 300
