name: moons
seed: 0
data:
  path: null
  generate:
    kind: moons
    rows: 150
    noise: 0.2
    features: 2
    bayes_error: 0.1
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
  folds: 2
  group_by: null
  order_by: null
  normalize: standard
  bins: 0
network:
  hidden: [6, 5]
  activation: relu
  init: auto
  ensemble: 2
regularization:
  lambda: 0.5
  l1: 0.0
  keep_prob: 0.8
  input_keep_prob: 0.9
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
  early_stopping:
    patience: 9
training:
  optimizer: adam
  learning_rate: 0.03
  beta1: 0.9
  beta2: auto
  schedule: cosine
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
