defaults:
  - command
  - _self_

log: null  # a bag or a table, or a list of them
holdout: null  # a log to judge on; default: the last part of the log
command_topic: null
pose_topic: null
columns: null  # for tables without a header, such as [[t,cmd_v,cmd_w],[t,x,y,yaw]]
time_unit: null  # s, ms, us or ns
angle_unit: null  # rad or deg
command_timeout: null  # seconds without a command, after which the base stops; default: as the log shows
period: 0.1  # robot.period of the controller that the model is for
