# Augmentation shows the net each of its 300 drawn digits shifted, turned and zoomed anew in every epoch.
# It cuts the dev error by over a third; compare with `--set augmentation=null`.
name: augmentation
data:
  generate: {kind: glyphs, rows: 2000, noise: 0.05}
  split: [15, 45, 40]
network:
  hidden: [128, 64]
regularization:
  augmentation: {translate: 0.1, rotate: 10, zoom: 0.1, distort: 0.5}   # no flip: a mirrored 2 is a 5
training:
  epochs: 150
  batch_size: 32
  learning_rate: 3e-3
  schedule: cosine
diagnosis:
  human_error: 0
