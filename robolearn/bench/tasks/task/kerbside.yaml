name: kerbside
source: manoeuvres.py:Kerbside
speed: 0.5
time_limit: 30.0
