"""Teachers, feature maps, solvers, covering the Pareto set, and measuring."""
