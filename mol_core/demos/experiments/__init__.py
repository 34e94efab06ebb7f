"""Experiments on simulated data that show why the method works, and when it does not."""
