"""From rules in a user's own measures to a model and a cutoff that keep them."""
