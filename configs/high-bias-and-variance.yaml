# High bias and high variance: too small to follow the circles, the net leans on 98 inputs of noise.
# Bias comes first: try a bigger network, then a regularizer.
name: high-bias-and-variance
data:
  generate: {kind: circles, rows: 4000, noise: 0.1, features: 100}
  split: [20, 40, 40]
network:
  hidden: [1]
  activation: tanh
training:
  epochs: 80
  learning_rate: 0.01
diagnosis:
  human_error: 0
