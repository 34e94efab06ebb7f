"""How a study saves, predicts with, solves and exports the models of each joint class."""
