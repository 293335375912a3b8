# The course's assignment, on generated data: a 2-20-3-1 net draws a boundary through 200 noisy points.
# With no regularizer the boundary bends round single points. Try `--set lambda=0.7` and `--set keep_prob=0.86`.
name: assignment
data:
  generate: {kind: moons, rows: 4000, noise: 0.4}
  split: [5, 50, 45]         # few rows to learn from, and many to judge by
network:
  hidden: [20, 3]
  activation: tanh           # of three ReLU units, some often die
training:
  epochs: 1500
  batch_size: full
  learning_rate: 0.02
