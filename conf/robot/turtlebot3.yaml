name: turtlebot3
footprint: [[0.041, 0.105], [-0.105, 0.105], [-0.105, -0.105], [0.041, -0.105]]  # a Burger's
mass: 1.0
wheel_radius: 0.033
track: 0.16
top_speed: 0.22
top_turn_rate: 2.84
acceleration: 1.0
angular_acceleration: 3.2
dead_time: 0.1
