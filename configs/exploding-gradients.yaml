# Exploding gradients: the starting weights are 1.5 times too large, and 50 layers multiply that.
# `regtool check` shows it in a second, and `--set init_scale=1` cures it.
name: exploding-gradients
data:
  generate: {kind: moons, rows: 3000}
network:
  hidden: [32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32,
           32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32]
  init_scale: 1.5
training:
  epochs: 25
  schedule: cosine           # so deep a net ends erratically at a constant rate
