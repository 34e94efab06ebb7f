"""Keep a decision, label what it needs, and update it."""
