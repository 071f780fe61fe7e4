seed: 0
out: null
robot:
  name: pioneer
  width: 0.4
  length: null
  mass: 9.0
  wheel_radius: 0.0975
  track: 0.33
  top_speed: 0.8
  top_turn_rate: 3.141592653589793
  acceleration: 0.5
  angular_acceleration: 3.490658503988659
  dead_time: 0.1
  gain: 1.0
  wheel_mismatch: 0.0
  position_noise: 0.0
  yaw_noise: 0.0
task:
  name: parking
  source: parking.py:Parking
  options:
    distance: 0.1
    angle: 0.2
  speed: 0.4
  time_limit: 20.0
  action_noise: 0.0
  training_noise: 0.0
  margin: 0.05
  horizon: null
  hold: 3
  lookahead: 4
  patience: 8
  paper_runs: 100
  paper_horizon: null
  enclosed: true
method:
  name: refined
  opponent: rule
  steps: 1000
  opponent_steps: 20000
  lookahead: null
  backward: true
  escape: true
  rounds: 80
  runs: 600
  decisions: 8
  epochs: 30
  trace_decay: 0.8
  random_actions: 0.1
value:
  name: mlp
  width: 48
  depth: 2
  epochs: 300
optimizer:
  name: rprop
  step: 0.0015
  largest_step: 0.1
model: null
device: cpu
limits:
  least_speed: -0.8
  most_speed: 0.8
  least_turn_rate: -3.141592653589793
  most_turn_rate: 3.141592653589793
lookahead: 4
noise: 0.0
