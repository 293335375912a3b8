"""Trains fully connected networks from a config, and diagnoses their bias and variance. See docs/python.md."""

from typing import TYPE_CHECKING, Any

from regtool.errors import InputError
from regtool.version import VERSION

if TYPE_CHECKING:
    from regtool.api import Report, Run, ablate, check, compare, diagnose, load_run, resume, sweep, train, tune
    from regtool.report.summary import Summary

__version__ = VERSION
__all__ = [
    "InputError",
    "Report",
    "Run",
    "Summary",
    "ablate",
    "check",
    "compare",
    "diagnose",
    "load_run",
    "resume",
    "sweep",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    """Imports late, so that `regtool --help` does not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'regtool' has no attribute {name!r}")
    from regtool import api

    return getattr(api, name)
