name: values
seeds: 3
episodes: 50
rows:
  corridor_mlp: [task=corridor, method=paper]
  corridor_rbf_ce: [task=corridor, method=paper, value=rbf_ce]
  dribble_mlp: [task=dribble, method=paper]
  dribble_rbf_ce: [task=dribble, method=paper, value=rbf_ce]
drives:
  zero_value: [zero_value=true]
