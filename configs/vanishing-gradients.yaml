# Vanishing gradients: through 50 layers of small starting weights, no signal gets anywhere.
# `regtool check` shows it in a second, and `--set init=he` cures it.
name: vanishing-gradients
data:
  generate: {kind: moons, rows: 3000}
network:
  hidden: [32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32,
           32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32]
  init: small
training:
  epochs: 25
  schedule: cosine           # so deep a net ends erratically at a constant rate
