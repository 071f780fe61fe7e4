name: mlp
width: 64
depth: 2
epochs: 300
