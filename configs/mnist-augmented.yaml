# MNIST with affine and elastic warps. Data: the four IDX files of LeCun, Cortes and Burges, in a folder
# named mnist beside this file; or give --set path=FOLDER.
name: mnist-augmented
data:
  path: mnist
  split: [95, 5]             # the folder brings its own test set
network:
  hidden: [800, 400]
regularization:
  augmentation: {translate: 0.06, rotate: 10, zoom: 0.1, distort: 1}
  weight_decay: 0.05
  label_smoothing: 0.1
training:
  learning_rate: 2e-3
  beta2: 0.99
  schedule: cosine
  epochs: 60
  batch_size: 256
diagnosis:
  human_error: 0.2%
  tolerance: 0.5%
