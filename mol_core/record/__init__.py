"""A study's data, in memory and on disk."""
