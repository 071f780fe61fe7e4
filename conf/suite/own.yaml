name: own
rows:
  reverse_dock: [--config-dir, OWN_TASKS, task=reverse_dock, robot=pioneer]
  turn_round: [--config-dir, OWN_TASKS, task=turn_round, robot=pioneer]
  u_trap: [--config-dir, OWN_TASKS, task=u_trap, robot=turtlebot3]
  zigzag: [--config-dir, OWN_TASKS, task=zigzag, robot=pioneer]
  kerbside: [--config-dir, OWN_TASKS, task=kerbside, robot=jackal]
  charger: [--config-dir, OWN_TASKS, task=charger, robot=turtlebot3]
  desk: [--config-dir, OWN_TASKS, task=desk, robot=pioneer]
  posts: [--config-dir, OWN_TASKS, task=posts, robot=jackal]
  fetch: [--config-dir, OWN_TASKS, task=fetch, robot=pioneer]
  patrol: [--config-dir, OWN_TASKS, task=patrol, robot=turtlebot3]
  intercept: [--config-dir, OWN_TASKS, task=intercept, robot=pioneer]
  wet_floor: [--config-dir, OWN_TASKS, task=wet_floor, robot=pioneer]
  spiral: [--config-dir, OWN_TASKS, task=spiral, robot=pioneer]
  bays: [--config-dir, OWN_TASKS, task=bays, robot=jackal]
  there_and_back: [--config-dir, OWN_TASKS, task=there_and_back, robot=turtlebot3]
  sweeper: [--config-dir, OWN_TASKS, task=sweeper, robot=pioneer]
  turnstile: [--config-dir, OWN_TASKS, task=turnstile, robot=jackal]
peers: {dqn: 1}
peer_rows: [reverse_dock, turn_round, u_trap, zigzag]
peer_time: 10
peer_steps: 100000000
