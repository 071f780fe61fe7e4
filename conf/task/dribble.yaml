name: dribble
speed: 0.8
time_limit: 15.0
defender_speed: 0.8  # a number, or a range such as [0.6,0.8]
defender_delay: 0.5
action_noise: 0.0

# How it is learned
opponent: ${method.opponent}
horizon: 4.0
lookahead_time: 0.3
patience: 11  # a slow feint wins as surely as a quick one, which takes longer to find
paper_runs: 500
paper_horizon: 20.0  # so that running out of time is little better than losing the ball
enclosed: false
