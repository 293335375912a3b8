name: data
seed: 0
data:
  path: /tmp/format-1/winner/data.npz
  generate: null
  dev_path: null
  test_path: null
  target: null
  inputs: null
  dev_inputs: null
  dev_target: null
  test_inputs: null
  test_target: null
  drop: []
  types: {}
  missing: []
  labels: {}
  separator: auto
  decimal: auto
  date_order: auto
  header: auto
  skip_rows: []
  sheet: null
  image_size: auto
  image_color: auto
  image_shape: null
  task: auto
  split: auto
  split_seed: 0
  train_dev: auto
  train_rows: null
  folds: null
  group_by: null
  order_by: null
  normalize: standard
  bins: 0
network:
  hidden: [6, 5]
  activation: relu
  init: auto
  ensemble: 1
regularization:
  lambda: 0.3
  l1: 0.0
  keep_prob: 1.0
  input_keep_prob: 1.0
  max_norm: null
  weight_decay: 0.0
  label_smoothing: 0.0
  augmentation:
    flip: false
    translate: 0.0
    rotate: 0.0
    zoom: 0.0
    crop: 1.0
    distort: 0.0
    noise: 0.0
  early_stopping: null
training:
  optimizer: adam
  learning_rate: 0.03
  beta1: 0.9
  beta2: auto
  schedule: constant
  epochs: 6
  batch_size: 16
  clip_norm: null
  class_weights: null
  dtype: float32
  threads: 1
diagnosis:
  human_error: null
  tolerance: 0.02
  metric: error
