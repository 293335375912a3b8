# Neither high bias nor high variance: enough units for two spirals, and enough rows.
name: just-right
data:
  generate: {kind: spirals, rows: 5000, noise: 0.15}
network:
  hidden: [64, 64]
regularization:
  lambda: 0.03
training:
  epochs: 60
  learning_rate: 0.01
  schedule: cosine
diagnosis:
  human_error: 0
