name: fetch
source: errands.py:Fetch
speed: 0.5
time_limit: 40.0
