"""Why a model gives a row its answer: each column's share, curves, and plain words."""
