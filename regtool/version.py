VERSION = "0.2.0"

FORMAT = 2
"""Of run folders. Raising it takes a migration: every released format must still open."""
