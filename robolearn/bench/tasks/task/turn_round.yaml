name: turn_round
source: manoeuvres.py:TurnRound
speed: 0.3
time_limit: 45.0
