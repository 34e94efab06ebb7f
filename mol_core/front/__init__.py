"""Scalarizers, dominance and picking: arrays in, arrays out."""
