# High variance: with no regularizer, the net learns its 1,000 training rows by heart.
# The examples named for regularizers start from this one. Try `regtool sweep lambda`.
name: high-variance
data:
  generate: {kind: gaussians, rows: 10000, features: 60, bayes_error: 15%}
  split: [10, 45, 45]        # few rows to learn from, and many to judge by
network:
  hidden: [64, 64]
training:
  epochs: 60
  batch_size: 64
  learning_rate: 3e-3
diagnosis:
  human_error: 15%           # the Bayes error of this data
