name: navigate
speed: 5.0  # or the robot's top speed, if that is less
tolerance: 0.25
time_limit: 20.0  # plus three times what the path takes at full speed
action_noise: 0.0
braking_margin: 0.025

# How it is learned
worlds: 96
rounds: 36
patience: 15
people_rounds: 30
spread: 0.5
fine_actions: true
smoothness: 0.04
horizon: 3.0
hold_time: 0.2
lookahead_time: 0.4
enclosed: false
