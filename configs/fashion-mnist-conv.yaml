# A convolutional net on Fashion-MNIST (Zalando, MIT licence). Data: its four IDX files, here where Debian's package
# dataset-fashion-mnist puts them; or give --set path=FOLDER.
name: fashion-mnist-conv
data:
  path: /usr/share/datasets/fashion-mnist
  split: [95, 5]             # the folder brings its own test set
network:
  conv: [16, [32, 32]]
  hidden: [128]
  batch_norm: true
regularization:
  augmentation: {flip: true}
  keep_prob: 0.9
  weight_decay: 0.1
  label_smoothing: 0.1
training:
  optimizer: muon
  learning_rate: 0.02
  beta2: 0.95
  schedule: cosine
  epochs: 13
  batch_size: 128
diagnosis:
  rivals: false              # they would add up to a minute
