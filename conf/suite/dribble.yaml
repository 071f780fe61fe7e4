name: dribble
seeds: 10
rows:
  refined: [task=dribble]
  learned_opponent: [task=dribble, task.opponent=learned]
peers: {dqn: 3, dqn_in_p: 1, ppo: 1}  # seeds for each
peer_steps: 450000
