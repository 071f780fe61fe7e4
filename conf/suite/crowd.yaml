name: crowd
seeds: 3
episodes: 500
rows:
  jackal: [task=navigate, robot=jackal]
drivers: [export, risk at zero, MPPI]
drives:
  crowd: [map=crowd]
  crowd_legs: [map=crowd, legs=true]
  crowd_20: [map=crowd, people=20]
  discs: [people=RECORDING]
  legs: [people=RECORDING, legs=true]
