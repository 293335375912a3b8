"""Stated limits, all well above real use. docs/data.md lists them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from regtool.exceptions import InputError
from regtool.lazy_imports import import_lightly

CONFIG_BYTES = 1_000_000
CONFIG_VALUES = 100_000
IMAGE_PIXELS = 150_000_000
ENCODED_WIDTH = 1_000_000
PARAMETERS = 500_000_000
CLASSES = 10_000
LAYERS = 1_000
CONVOLUTIONS_A_BLOCK = 50
EPOCHS = 1_000_000
TRIALS = 2_000
FEWEST_ROWS = 10

_ALWAYS_FITS = 50_000_000
_OWN_GROUPS, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_MEMORY_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),  # version 2
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> int:
    """Of the machine, or of the container where that has less."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_room_in_control_groups()])


def _room_in_control_groups() -> Iterator[int]:
    """Linux has a limit for the process's group and each one above it. Cached files give way, so they are room."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in _MEMORY_FILES:
                top, limit, used, cached = _MEMORY_FILES[controllers]
                for group in (Path(path), *Path(path).parents):
                    folder = _CONTROL_GROUPS / top / group.relative_to("/")
                    with suppress(OSError, ValueError):  # no such group in this container, or the limit is "max"
                        counts = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                        taken = int((folder / used).read_text()) - int(counts.get(cached, 0))
                        yield max(0, int((folder / limit).read_text()) - taken)


def require_memory(needed: float, what: str, fix: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := free_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free.\n{fix}"
        )


def cores() -> int:
    """That this process may use, by its affinity and its container's quota."""
    import_lightly("joblib")
    from joblib import cpu_count

    return int(cpu_count())
