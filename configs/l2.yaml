# L2 pulls every weight towards 0, so the net stays close to linear.
# It lowers the dev error of high-variance.yaml by over 2 points.
name: l2
data:
  generate: {kind: gaussians, rows: 10000, features: 60, bayes_error: 15%}
  split: [10, 45, 45]        # few rows to learn from, and many to judge by
network:
  hidden: [64, 64]
regularization:
  lambda: 50
training:
  epochs: 60
  batch_size: 64
  learning_rate: 3e-3
diagnosis:
  human_error: 15%           # the Bayes error of this data
