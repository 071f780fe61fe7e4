defaults:
  - command
  - robot: pioneer
  - task: corridor
  - method: refined
  - value: mlp
  - optimizer: rprop
  - _self_

model: null  # a folder written by robolearn.fit: learn from that model, with no PyBullet step
force: false  # use that model even if fit advised against it
device: cpu
