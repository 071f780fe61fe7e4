name: jackal  # its size, on two wheels
width: 0.43
length: 0.508
mass: 17.0
wheel_radius: 0.098
track: 0.376
top_speed: 2.0
top_turn_rate: 2.0
acceleration: 2.0
angular_acceleration: 8.0
dead_time: 0.1
