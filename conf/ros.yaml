defaults:
  - command
  - _self_

run: null  # a run of task=navigate; default: the newest finished training run
map: sample
boxes: 5  # in the world and not in the map
goals: 3  # sent one after another; with 0 the robot waits for yours until Ctrl-C
controller: true  # whether to export the run and start its node
namespace: sim  # of every topic, which keeps them apart from a real robot's
stamped: false  # whether the base takes TwistStamped
best_effort: false  # whether the sensors publish so
drift: 0.0  # of the odometry's frame from the map's, in metres for each metre driven
outage: 0.0  # seconds without odometry on the way to the first goal, and without scans on the way to the second
record: false  # whether to write a bag of commands and odometry, for fit
