name: unknown_defenders
seeds: 3
episodes: 50
rows:
  refined: [task=dribble, "task.defender_speed=[0.5,0.8]", "task.defender_delay=[0.3,1.0]"]
drives:
  estimated: []
  frozen: [opponent=frozen]
  told: [opponent=told]
  hardest_estimated: [task.defender_speed=0.8, task.defender_delay=0.3]
  hardest_frozen: [task.defender_speed=0.8, task.defender_delay=0.3, opponent=frozen]
  flawed_sensors: [robot.pose_age=0.2, robot.position_noise=0.02, robot.yaw_noise=0.02]
  zero_value: [zero_value=true]
