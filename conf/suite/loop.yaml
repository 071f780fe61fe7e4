name: loop
seeds: 3
recorded: {dead_time: 0.3, gain: 0.85, wheel_mismatch: 0.03, position_noise: 0.005, yaw_noise: 0.00873}
rows:
  corridor_fitted: [task=corridor, task.scatter=true, model=RECORDED]
  corridor_nominal: [task=corridor, task.scatter=true]
  passage_fitted: [task=passage, model=RECORDED]
  passage_nominal: [task=passage]
drives:
  flawed:
    - robot.dead_time=${suite.recorded.dead_time}
    - robot.gain=${suite.recorded.gain}
    - robot.wheel_mismatch=${suite.recorded.wheel_mismatch}
    - robot.position_noise=${suite.recorded.position_noise}
    - robot.yaw_noise=${suite.recorded.yaw_noise}
