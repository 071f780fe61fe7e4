name: charger
source: manoeuvres.py:Charger
speed: 0.22
time_limit: 40.0
