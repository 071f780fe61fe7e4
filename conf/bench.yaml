defaults:
  - command
  - suite: dribble
  - _self_

seed: 200  # the first of the suite's seeds
only: null  # a list of the suite's rows
drives: null  # and of its drives
cylinders: null  # for the suites in BARN's worlds: a CSV file with the columns world,x,y,radius
recordings: null  # crowd: a list of CSV files with the columns t,person,x,y
trained: null  # an earlier suite's folder, whose runs of the same row and seed are used again
maps: null  # a list of map_server YAML files; default: the sample map
jobs: 1  # side by side on one core each, which spoils the timings
