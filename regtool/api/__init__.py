"""The Python API, which the command line calls too. Each function trains or judges, and writes the reports."""
