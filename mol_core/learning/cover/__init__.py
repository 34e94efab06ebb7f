"""Which weights to solve, so that the cache covers the Pareto set."""
