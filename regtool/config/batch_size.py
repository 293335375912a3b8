"""The recipes' batches."""

import math


def even_batch_size(rows: int, batches: int) -> int:
    """Muon would step as far for a last batch of a few rows. Folds differ by some rows, so there is room to spare."""
    return math.ceil(1.02 * (rows + 1) / batches)
