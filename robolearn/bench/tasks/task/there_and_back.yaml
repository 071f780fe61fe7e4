name: there_and_back
source: unseen.py:ThereAndBack
speed: 0.22
time_limit: 60.0
