name: zigzag
source: journeys.py:Zigzag
speed: 0.5
time_limit: 55.0
