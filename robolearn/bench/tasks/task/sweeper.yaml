name: sweeper
source: unseen.py:Sweeper
speed: 0.6
time_limit: 30.0
