"""A conv net and its training, sized to the number of pictures and their size."""

import math
from typing import Any

from regtool.config.batch_size import even_batch_size

SMALLEST_SIDE = 6  # below it there is no room to pool, and a dense net does as well
USUAL_SIDE = 32

_FEW_PICTURES = 10_000
_LAST_SIDE = 3  # that the poolings leave, at least
_MOST_CHANNELS, _MOST_EPOCHS = 128, 60
# Pictures of the usual size that one net goes through: for init's net at least and at most, and for the rival's.
_PASSES, RIVAL_PASSES = (14_000, 400_000), 60_000


def blocks(side: int, first: int = 16) -> list[int]:
    """Each halves the side and doubles the channels."""
    return [min(first * 2**number, _MOST_CHANNELS) for number in range(int(math.log2(side / _LAST_SIDE)))]


def conv_recipe(rows: int, side: int, most_passes: int = _PASSES[1]) -> dict[str, Any]:
    """`side` is the pictures' shorter one."""
    is_few = rows < _FEW_PICTURES
    passes = min(max(_PASSES[0], 15 * rows), most_passes / max(1, side / USUAL_SIDE) ** 2)
    batches = math.ceil(rows / (32 if rows < 2_000 else 64 if is_few else 128))
    warps = {"translate": 0.1, "rotate": 15, "zoom": 0.15} if is_few else {"translate": 0.04}
    return {
        "network.conv": blocks(side, 16 if side >= 24 else 32),
        "network.hidden": [],
        "network.batch_norm": True,
        "regularization.keep_prob": 0.9,
        "regularization.weight_decay": 0.1,
        "regularization.augmentation": warps,
        "training.optimizer": "muon",
        "training.learning_rate": 0.02,
        "training.epochs": max(1, min(_MOST_EPOCHS, round(passes / rows))),
        "training.batch_size": even_batch_size(rows, batches),
    }


def smaller_size(height: int, width: int) -> int | list[int] | None:
    """For pictures that are larger than a small net needs: the usual side, in the same proportions."""
    if (factor := USUAL_SIDE / min(height, width)) > 0.8:
        return None
    return USUAL_SIDE if height == width else [round(height * factor), round(width * factor)]
