name: adam
step: 0.003
