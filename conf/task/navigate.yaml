name: navigate
speed: 5.0  # or the robot's top speed, if that is less
tolerance: 0.25
time_limit: 20.0  # plus three times what the path takes at full speed
action_noise: 0.0
braking_margin: 0.025
extra_actions:  # beside a grid of forward speeds and turn rates, as shares of the limits
  - [-0.2, 0]
  - [1, -0.045]  # for holding a course without weaving
  - [1, 0.045]
  - [-0.5, 0]  # for giving way

# How it is learned
worlds: 96
rounds: 36
patience: 15
people_rounds: 30
spread: 0.5
smoothness: 0.04
horizon: 3.0
hold_time: 0.2
lookahead_time: 0.4
enclosed: false
