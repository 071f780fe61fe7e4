defaults:
  - command
  - robot: null  # drive another robot than the run's; robot.KEY= and task.KEY= change single values
  - _self_

run: null  # default: the newest finished training run
episodes: 10
view: auto  # gui where there is a display, otherwise gif; or none
map: null  # navigate: a map_server YAML file, "sample", "building" or "crowd"
start: null  # navigate: [x,y,yaw]
goal: null  # navigate: [x,y] or [x,y,yaw]
sensing: map  # navigate: what the controller gets; or "lidar" (no map but known=), "lidar_and_map" or "slam"
known: null  # navigate: the map that the controller gets, where it differs from the world's
boxes: 0  # navigate: how many to put into the world and into no map
people: null  # navigate: how many walk about, or a recording with the columns t,person,x,y
legs: false  # navigate: the lidar sees two legs of each person, and not a disc
bystanders: 0  # navigate: how many people walk and stand, and keep off the robot
carts: 0  # navigate: how many go to and fro across the route
doors: 0  # navigate: how many are shut across the route, and open later
parked: false  # navigate: a random start is 5 to 12 cm from a wall
velocities: measured  # as the base reports them; or "echoed" or "odometry_frame"
pose_error: null  # [x,y] by which the localiser is off
loop_period: null  # the seconds between two steps, where they are not the controller's period
tells_time: false  # each step is given now=
zero_value: false  # drive with V at zero, to see what learning adds
opponent: estimated  # a hidden context, such as the defender's speed and delay; or "told", or "frozen" at mid-range
mixture: false  # each episode draws a robot with other delay, gain, acceleration and noise
