# L1 sets most weights to 0.
# It lowers the dev error of high-variance.yaml by over 2 points.
name: l1
data:
  generate: {kind: gaussians, rows: 10000, features: 60, bayes_error: 15%}
  split: [10, 45, 45]        # few rows to learn from, and many to judge by
network:
  hidden: [64, 64]
regularization:
  l1: 12
training:
  epochs: 60
  batch_size: 64
  learning_rate: 3e-3
diagnosis:
  human_error: 15%           # the Bayes error of this data
