# A sweep on a SLURM cluster. Add hydra.launcher.partition=NAME if the cluster has no default partition.
defaults:
  - submitit_slurm

cpus_per_task: 2
mem_gb: 4
timeout_min: 120
array_parallelism: 64
