"""Reading tables, objectives, losses and recipes: the only code that sees messy input."""
