name: barn
seeds: 3
rows:
  jackal: [task=navigate, robot=jackal]
  jackal_delayed: [task=navigate, robot=jackal, robot.dead_time=0.3]
mppi: true
