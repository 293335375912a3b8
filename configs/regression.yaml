# Regression on a noisy curve, with neither high bias nor high variance.
name: regression
data:
  generate: {kind: curve, rows: 10000, noise: 0.2, features: 1}
network:
  hidden: [32, 32]
training:
  epochs: 30
  learning_rate: 0.01
  schedule: cosine
diagnosis:
  human_error: 0.2           # an RMSE: the noise that no model can predict
