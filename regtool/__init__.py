"""Trains networks from a config, and diagnoses their bias and variance. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regtool.exceptions import InputError, InputWarning
from regtool.version import VERSION

if TYPE_CHECKING:
    from regtool.api.diagnosing import diagnose
    from regtool.api.error_analysis import Errors, errors
    from regtool.api.estimators import Classifier, Regressor
    from regtool.api.exporting import Export, export
    from regtool.api.results import Report, Run, Summary, load_run
    from regtool.api.searches import ablate, check, compare, sweep, tune
    from regtool.api.training import refit, resume, train

__version__ = VERSION
__all__ = [
    "Classifier",
    "Errors",
    "Export",
    "InputError",
    "InputWarning",
    "Regressor",
    "Report",
    "Run",
    "Summary",
    "ablate",
    "check",
    "compare",
    "diagnose",
    "errors",
    "export",
    "load_run",
    "refit",
    "resume",
    "sweep",
    "train",
    "tune",
]

_HOMES = {
    "api.diagnosing": ("diagnose",),
    "api.error_analysis": ("Errors", "errors"),
    "api.exporting": ("Export", "export"),
    "api.results": ("Report", "Run", "Summary", "load_run"),
    "api.searches": ("ablate", "check", "compare", "sweep", "tune"),
    "api.training": ("refit", "resume", "train"),
    "api.estimators": ("Classifier", "Regressor"),
}


def __getattr__(name: str) -> Any:
    """Imports late, so that no command waits for what it does not use."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"regtool.{home}"), name)
    raise AttributeError(f"module 'regtool' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
