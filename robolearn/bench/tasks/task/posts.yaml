name: posts
source: journeys.py:Posts
speed: 1.5
time_limit: 20.0
