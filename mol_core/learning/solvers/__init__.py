"""Step 4: minimize a weighted sum of the estimated risks, or another scalarizer."""
