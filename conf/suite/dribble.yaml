name: dribble
seeds: 10
rows:
  refined: [task=dribble]
  learned_opponent: [task=dribble, task.opponent=learned]
peers: [dqn, ppo, dqn_in_p]
peer_seeds: 3
peer_steps: 450000
