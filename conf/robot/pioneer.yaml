name: pioneer
width: 0.4  # without a length, the footprint is a disc of this diameter
mass: 9.0
wheel_radius: 0.0975
track: 0.33
top_speed: 0.8
top_turn_rate: 3.141592653589793  # 180°/s
acceleration: 0.5
angular_acceleration: 3.490658503988659  # 200°/s²
dead_time: 0.1
