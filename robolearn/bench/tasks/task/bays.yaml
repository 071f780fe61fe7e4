name: bays
source: unseen.py:Bays
speed: 0.5
time_limit: 30.0
