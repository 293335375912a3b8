"""Many fits at once: stacked, and spread over processes or a cluster."""
