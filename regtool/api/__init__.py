"""The Python API, which the command line calls too. Each function runs an experiment, then writes its reports."""
