"""Comparisons, advice and paperwork, computed from a study."""
