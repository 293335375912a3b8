"""Sweep, probe, tune and ablate: each makes lists of configs, and compares their runs."""
