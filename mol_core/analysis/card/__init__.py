"""The model card, and the bundle that carries it."""
