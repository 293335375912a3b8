# MNIST without augmentation. Data: the four IDX files of LeCun, Cortes and Burges, in a folder
# named mnist beside this file; or give --set path=FOLDER.
name: mnist
data:
  path: mnist
  split: [95, 5]             # the folder brings its own test set
network:
  hidden: [1024, 512, 512]
  ensemble: 2
regularization:
  input_keep_prob: 0.6       # on dev, dropping pixels did better than dropping hidden units
  weight_decay: 0.4
  label_smoothing: 0.03
training:
  learning_rate: 2e-3
  beta2: 0.99
  schedule: cosine
  epochs: 70
  batch_size: 256
diagnosis:
  human_error: 0.2%
  tolerance: 0.5%
