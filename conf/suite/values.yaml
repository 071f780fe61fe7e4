name: values
seeds: 3
rows:
  corridor_mlp: [task=corridor, method=paper]
  corridor_rbf_ce: [task=corridor, method=paper, value=rbf_ce]
  dribble_mlp: [task=dribble, method=paper]
  dribble_rbf_ce: [task=dribble, method=paper, value=rbf_ce]
