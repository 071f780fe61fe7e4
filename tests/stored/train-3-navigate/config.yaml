seed: 200
out: null
robot:
  name: jackal
  footprint: null
  width: 0.43
  length: 0.508
  mass: 17.0
  wheel_radius: 0.098
  track: 0.376
  top_speed: 2.0
  top_turn_rate: 2.0
  acceleration: 2.0
  angular_acceleration: 8.0
  dead_time: 0.1
  period: 0.1
  gain: 1.0
  wheel_mismatch: 0.0
  position_noise: 0.0
  yaw_noise: 0.0
  pose_age: 0.0
  late_gain: null
  late_after: 2.5
  lidar:
    beams: 720
    span: 4.71238898038469
    reach: 10.0
    rate: 10.0
    noise: 0.01
    dropouts: 0.0
    no_return: inf
    dropped: nan
    x: 0.0
    y: 0.0
    yaw: 0.0
task:
  name: navigate
  source: ''
  options: {}
  speed: 5.0
  time_limit: 20.0
  action_noise: 0.0
  training_noise: 0.0
  margin: null
  braking: true
  braking_margin: 0.025
  spread: 0.5
  smoothness: 0.04
  route: true
  horizon: 3.0
  hold_time: 0.2
  lookahead_time: 0.4
  rounds: 36
  patience: 15
  paper_runs: 100
  paper_horizon: null
  enclosed: false
  tolerance: 0.25
  worlds: 96
  extra_actions:
  - - -0.2
    - 0
  - - 1
    - -0.045
  - - 1
    - 0.045
  - - -0.5
    - 0
  people_rounds: 30
  people_caution: 10.0
method:
  name: refined
  opponent: rule
  steps: 900
  opponent_steps: 3000
  lookahead_time: null
  backward: true
  escape: true
  rounds: 120
  runs: 600
  decisions: 8
  epochs: 30
  trace_decay: 0.8
  random_actions: 0.1
value:
  name: mlp
  width: null
  depth: 2
  epochs: 300
optimizer:
  name: rprop
  step: 0.0015
  largest_step: 0.1
model: null
force: false
device: cpu
limits:
  least_speed: -2.0
  most_speed: 2.0
  least_turn_rate: -2.0
  most_turn_rate: 2.0
lookahead: 4
noise: 0.0
