name: u_trap
source: journeys.py:UTrap
speed: 0.22
time_limit: 50.0
