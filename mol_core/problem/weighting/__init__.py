"""How the labels were drawn from the pool, and the weights that undo it."""
