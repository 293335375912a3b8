"""From `RawData` to a `Dataset`: split, with everything fitted on the training rows alone."""
