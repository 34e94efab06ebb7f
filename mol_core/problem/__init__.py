"""Recipes, objectives, losses and splits, checked once."""
