name: corridor
rows:
  refined: [task=corridor]
  paper: [task=corridor, method=paper]
drives:
  reference: []
  scatter: [task.scatter=true]
  noise: [task.scatter=true, task.action_noise=1.047]
  paper_noise: [task.action_noise=1.047]
  zero_value: [zero_value=true]
feedback: paper_noise
