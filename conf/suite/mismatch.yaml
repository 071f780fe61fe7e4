name: mismatch
seeds: 3
barn: true
rows:
  jackal: [task=navigate, robot=jackal]
drivers: [export, MPPI]
drives:
  age_0.1: [robot.pose_age=0.1]
  age_0.2: [robot.pose_age=0.2]
  age_0.3: [robot.pose_age=0.3]
  delay: [robot.dead_time=0.3]
  gain_0.7: [robot.gain=0.7]
  gain_1.2: [robot.gain=1.2]
  acceleration_x10: [robot.acceleration=20, robot.angular_acceleration=80]
  acceleration_x0.5: [robot.acceleration=1, robot.angular_acceleration=4]
  noise: [robot.position_noise=0.03, robot.yaw_noise=0.035]
  sagging: [robot.late_gain=0.7]
  mixture: [mixture=true]
