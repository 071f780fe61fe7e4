defaults:
  - command
  - robot: null  # drive another robot than the run's; robot.KEY= and task.KEY= change single values
  - _self_

run: null  # default: the newest finished training run
episodes: 10
view: auto  # gui where there is a display, otherwise gif; or none
map: null  # navigate: a map_server YAML file, "sample" or "crowd"
start: null  # navigate: [x,y,yaw]
goal: null  # navigate: [x,y] or [x,y,yaw]
sensing: map  # navigate: the controller gets the map; or with "lidar", scans and no map but known=
known: null  # navigate: the map that the controller gets, where it differs from the world's
boxes: 0  # navigate: how many to put into the world and into no map
people: null  # navigate: how many walk about, or a recording with the columns t,person,x,y
legs: false  # navigate: the lidar sees two legs of each person, and not a disc
mixture: false  # each episode draws a robot with other delay, gain, acceleration and noise
