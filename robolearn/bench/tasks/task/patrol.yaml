name: patrol
source: errands.py:Patrol
speed: 0.22
time_limit: 90.0
