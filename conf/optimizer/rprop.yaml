name: rprop
step: 0.003
largest_step: 0.1
