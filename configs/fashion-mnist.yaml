# Fashion-MNIST (Zalando, MIT licence). Data: its four IDX files, here where Debian's package
# dataset-fashion-mnist puts them; or give --set path=FOLDER.
# For a run of seconds: --set hidden=[256,128] --set epochs=7 --set keep_prob=1 --set input_keep_prob=1
name: fashion-mnist
data:
  path: /usr/share/datasets/fashion-mnist
  split: [95, 5]             # the folder brings its own test set
network:
  hidden: [640, 320]
regularization:
  input_keep_prob: 0.9
  keep_prob: 0.85
  weight_decay: 0.05
  label_smoothing: 0.1
training:
  learning_rate: 2e-3
  beta2: 0.99
  schedule: cosine
  epochs: 45
  batch_size: 256
