name: spiral
source: unseen.py:Spiral
speed: 0.5
time_limit: 70.0
