VERSION = "0.1.0"

FORMAT = 1
"""Of run folders. Raising it takes a migration: every released format must still open."""
