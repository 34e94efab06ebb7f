"""Simulated and bundled tables, and the experiments that show why the method works."""
