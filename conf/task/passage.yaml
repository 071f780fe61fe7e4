name: passage
opening: 0.7
speed: 0.4
time_limit: 40.0
action_noise: 0.0
braking: false  # the speed is fixed
route: false  # it is the test of P-, so the learner gets no planner

# How it is learned
paper_horizon: 6.0
