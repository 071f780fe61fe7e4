name: rprop
step: 0.0015
largest_step: 0.1
