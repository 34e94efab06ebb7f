"""From a recipe and its tables to a checked problem."""
