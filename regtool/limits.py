"""Stated limits, all well above real use. docs/data.md lists them."""

import os

from regtool.errors import InputError

CONFIG_BYTES = 1_000_000
CONFIG_VALUES = 100_000
IMAGE_PIXELS = 150_000_000
ENCODED_WIDTH = 1_000_000
PARAMETERS = 500_000_000
CLASSES = 10_000
LAYERS = 1_000
EPOCHS = 1_000_000
TRIALS = 2_000
FEWEST_ROWS = 10

_ALWAYS_FITS = 200_000_000


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(needed: float, what: str, fix: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := free_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free.\n{fix}"
        )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
