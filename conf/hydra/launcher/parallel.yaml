# A sweep on this machine: one job on each core.
defaults:
  - joblib

n_jobs: -1
batch_size: 1
