"""Every measured number: its rows, weights, cases, groups and interval. Start at evaluator.py."""
