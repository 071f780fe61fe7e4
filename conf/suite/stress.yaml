name: stress
seeds: 1
episodes: 167
stress: true
rows:
  jackal: [task=navigate, robot=jackal]
  pioneer: [task=navigate, robot=pioneer]
  turtlebot3: [task=navigate, robot=turtlebot3]
drivers: [export]
