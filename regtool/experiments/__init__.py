"""Train, sweep, probe, tune and ablate each make a list of configs; one runner trains them."""
