# High bias: with no hidden layer, the model can only draw a straight line between two moons.
# Try `--set hidden=[16,16]`.
name: high-bias
data:
  generate: {kind: moons, rows: 5000, noise: 0.1}
network:
  hidden: []
training:
  epochs: 30
  learning_rate: 0.03
diagnosis:
  human_error: 0
