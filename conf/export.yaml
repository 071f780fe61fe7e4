defaults:
  - command
  - _self_

run: null  # default: the newest finished training run
map: null  # navigate: the map to ship with the controller
source: null  # where the run's own task class is now, if its file has moved
force: false  # export a run even if it did not learn
