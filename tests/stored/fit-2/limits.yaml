least_speed: 0.0
most_speed: 0.8
least_turn_rate: -3.1416
most_turn_rate: 3.1416
