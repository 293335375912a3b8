"""Defaults that the command line and the API share. Those of settings are in config/schema.py."""

from pathlib import Path

RUNS = Path("runs")
BUDGET_SECONDS = 120.0
