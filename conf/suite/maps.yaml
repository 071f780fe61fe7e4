name: maps
seeds: 3
episodes: 50
rows:
  pioneer: [task=navigate, robot=pioneer]
  turtlebot3: [task=navigate, robot=turtlebot3]
