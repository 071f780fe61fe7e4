name: desk
source: journeys.py:Desk
speed: 0.5
time_limit: 35.0
