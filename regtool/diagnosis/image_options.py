"""Changes that could help only where the inputs are pictures."""

from collections.abc import Iterator

from regtool.config import Config
from regtool.config.conv_recipe import SMALLEST_SIDE, USUAL_SIDE, blocks
from regtool.diagnosis.evidence import DataFacts, Remedy
from regtool.diagnosis.training_checks import longer

_WARPS = {"translate": (0.1, 0.2), "rotate": (10, 30), "zoom": (0.1, 0.3)}  # to start with, and at most
_MOST_PICTURES_TO_ENLARGE = 5_000


def convolutions(config: Config, data: DataFacts) -> Remedy | None:
    if config.network.conv or data.side < SMALLEST_SIDE:
        return None
    changes = {
        "network.conv": blocks(data.side),
        "network.batch_norm": config.training.batch_size != 1,
        "network.input_scale": False,
    }
    return Remedy("Convolutions, which learn a pattern once for all places in a picture", changes)


def stronger_warps(config: Config) -> Remedy | None:
    now = config.regularization.augmentation
    wanted = {key: min(most, max(first, round(1.5 * getattr(now, key), 2))) for key, (first, most) in _WARPS.items()}
    changes = {f"regularization.augmentation.{key}": own for key, own in wanted.items() if own > getattr(now, key)}
    title = "Stronger warps" if now.active.keys() - {"noise", "flip"} else "Augmentation, which is off now"
    return Remedy(f"{title}, with longer training", changes | longer(config)) if changes else None


def long_shots(config: Config, data: DataFacts) -> Iterator[Remedy]:
    """Each helps some pictures and harms others, so they are only ever measured."""
    flips = config.regularization.augmentation.flip
    yield Remedy("No flips" if flips else "Flips", {"regularization.augmentation.flip": not flips})
    if data.side >= USUAL_SIDE:
        yield Remedy("Smaller pictures", {"data.image_size": [2 * side // 3 for side in data.image_sides]})
    # An array at its own size has no more detail to give.
    has_detail = config.data.image_size != "auto" or data.image_sides == (USUAL_SIDE, USUAL_SIDE)
    if has_detail and data.side <= 2 * USUAL_SIDE and data.rows["train"] <= _MOST_PICTURES_TO_ENLARGE:
        yield Remedy("Larger pictures", {"data.image_size": [3 * side // 2 for side in data.image_sides]})
