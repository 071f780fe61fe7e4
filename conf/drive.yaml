defaults:
  - command
  - robot: null  # drive another robot than the run's; robot.KEY= and task.KEY= change single values
  - _self_

run: null  # default: the newest finished training run
episodes: 10
view: auto  # gui where there is a display, otherwise gif; or none
map: null  # navigate: a map_server YAML file, or "sample"
start: null  # navigate: [x,y,yaw]
goal: null  # navigate: [x,y]
