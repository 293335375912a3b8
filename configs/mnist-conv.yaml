# A convolutional net on MNIST. Data: the four IDX files of LeCun, Cortes and Burges, in a folder named mnist
# beside this file; or give --set path=FOLDER.
name: mnist-conv
data:
  path: mnist
  split: [95, 5]             # the folder brings its own test set
network:
  conv: [16, [32, 32]]
  hidden: [128]
  batch_norm: true
regularization:
  augmentation: {translate: 0.06, rotate: 10, zoom: 0.1, distort: 0.7}
  keep_prob: 0.9
  weight_decay: 0.1
  label_smoothing: 0.1
training:
  optimizer: muon
  learning_rate: 0.02
  beta2: 0.95
  schedule: cosine
  epochs: 8
  batch_size: 128
diagnosis:
  rivals: false              # they would add up to a minute
