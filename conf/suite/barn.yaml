name: barn
seeds: 3
barn: true
rows:
  jackal: [task=navigate, robot=jackal]
drivers: [export, eager, V at zero, MPPI, MPPI with ideal kinematics]
