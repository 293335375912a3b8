"""The only owner of the run folder's format. docs/runs.md describes it."""
