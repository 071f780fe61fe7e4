defaults:
  - command
  - experiment: small
  - _self_

repeats: 1  # seeds, counting up from seed
