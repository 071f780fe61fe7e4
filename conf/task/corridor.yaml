name: corridor
width: 0.8
length: 8.0
speed: 0.8
time_limit: 15.0
scatter: false
action_noise: 0.0
braking: false  # the speed is fixed

# How it is learned
training_noise: 1.047
smoothness: 1.0  # a V learned under noise steers hard
horizon: 20.0
hold_time: 0.2
lookahead_time: 0.1
paper_runs: 10
paper_horizon: 2.5
paper_lookahead_time: 0.4
enclosed: false
