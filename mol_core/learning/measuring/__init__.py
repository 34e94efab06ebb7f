"""Risks on true labels that a model did not see."""
