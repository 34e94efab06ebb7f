"""Simulated and bundled tables, and the experiments that show why the method works."""

from mol_core.demos.catalog import DEMOS, Demo

__all__ = ["DEMOS", "Demo"]
