"""The Python API, which the command line calls too. Each function runs an experiment, then writes its reports."""

from regtool.api.results import Report, Run, load_run
from regtool.api.searches import ablate, check, compare, sweep, tune
from regtool.api.single import diagnose, resume, train
from regtool.report.summary import Summary

__all__ = [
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
