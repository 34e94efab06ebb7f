"""Metrics, comparisons and advice, computed from a study."""
