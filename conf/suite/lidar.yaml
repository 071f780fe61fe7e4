name: lidar
seeds: 3
barn: true
rows:
  jackal: [task=navigate, robot=jackal]
drivers: [export, V at zero, MPPI]
drives:
  reference: [sensing=lidar]
  cheap:
    - sensing=lidar
    - "robot.lidar={beams: 360, span: 6.2832, reach: 3.5, rate: 5, dropouts: 0.05, no_return: zero, dropped: zero}"
  narrow: [sensing=lidar, "robot.lidar={beams: 180, span: 3.1416, reach: 5.6, dropouts: 0.01}"]
  mixture: [sensing=lidar, mixture=true]
