name: sweeper
source: errands.py:Sweeper
speed: 0.6
time_limit: 30.0
