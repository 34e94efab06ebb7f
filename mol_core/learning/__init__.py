"""From a problem to a measured front. Start at `algorithm.py`."""
