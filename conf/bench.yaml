defaults:
  - command
  - suite: dribble
  - _self_

seed: 200  # the first of the suite's seeds
only: null  # a list of the suite's rows
cylinders: null  # barn: a CSV file with the columns world,x,y,radius
maps: null  # maps: a list of map_server YAML files; default: the sample map
jobs: 1  # side by side on one core each, which spoils the timings
