name: maps
seeds: 3
episodes: 50
rows:
  pioneer: [task=navigate, robot=pioneer]
  turtlebot3: [task=navigate, robot=turtlebot3]
drivers: [export]
drives:
  known: [map=MAP]
  boxes: [map=MAP, known=MAP, sensing=lidar, boxes=30]
  unknown: [map=MAP, sensing=lidar]
