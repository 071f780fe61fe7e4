defaults:
  - refined
  - _self_

name: paper
opponent: learned
steps: null
lookahead_time: ${oc.select:task.paper_lookahead_time,0.9}
rounds: 0
backward: null  # only where task.enclosed
