name: defenders
seeds: 3
episodes: 0
rows:
  paper: [task=dribble, method=paper]
  refined: [task=dribble]
vary:
  task.defender_speed: [0.5, 0.6, 0.7, 0.8]  # up to the top speed of the robot
  task.defender_delay: [0.1, 0.3, 0.5, 0.7, 1.0]
