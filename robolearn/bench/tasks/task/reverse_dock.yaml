name: reverse_dock
source: manoeuvres.py:ReverseDock
speed: 0.3
time_limit: 30.0
