name: passage
rows:
  refined: [task=passage]
  refined_backward: [task=passage, method.escape=false]
  refined_forward: [task=passage, method.escape=false, method.backward=false]
  paper: [task=passage, method=paper]
  paper_backward: [task=passage, method=paper, method.escape=false]
  paper_forward: [task=passage, method=paper, method.escape=false, method.backward=false]
