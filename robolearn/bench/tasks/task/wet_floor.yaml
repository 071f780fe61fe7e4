name: wet_floor
source: errands.py:WetFloor
speed: 0.5
time_limit: 30.0
