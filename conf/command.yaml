# What all commands share.
seed: 0
out: null  # default: a new folder under outputs/
