"""Step 1: learn each task's best predictor from labeled rows."""
