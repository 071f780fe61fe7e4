name: intercept
source: errands.py:Intercept
speed: 0.5
time_limit: 30.0
