"""`fit` trains a config on a dataset, and the `Model` predicts. Nothing here writes a file or prints."""
