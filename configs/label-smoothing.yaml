# Label smoothing keeps the net from growing ever surer of its training rows.
# It cuts the dev loss of high-variance.yaml by over a third (see history.csv), but not its error.
name: label-smoothing
data:
  generate: {kind: gaussians, rows: 10000, features: 60, bayes_error: 15%}
  split: [10, 45, 45]        # few rows to learn from, and many to judge by
network:
  hidden: [64, 64]
regularization:
  label_smoothing: 0.2
training:
  epochs: 60
  batch_size: 64
  learning_rate: 3e-3
diagnosis:
  human_error: 15%           # the Bayes error of this data
