defaults:
  - refined
  - _self_

name: paper
opponent: learned
steps: null
lookahead_time: 0.8
rounds: 0
backward: null  # only where task.enclosed
