name: values
seeds: 3
episodes: 0
rows:
  corridor_mlp: [task=corridor, method=paper]
  corridor_rbf_ce: [task=corridor, method=paper, value=rbf_ce]
  dribble_mlp: [task=dribble, method=paper]
  dribble_rbf_ce: [task=dribble, method=paper, value=rbf_ce]
  dribble_short_horizon: [task=dribble, method=paper, task.paper_horizon=4]
  # Random exploration alone, V's usual inputs, and one MLP that is fitted as before refinement.
  dribble_unrefined: [task=dribble, method.rounds=0, method.steps=null, method.opponent=learned, method.lookahead_time=0.9]
