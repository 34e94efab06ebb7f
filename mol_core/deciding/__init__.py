"""From what was asked to a model and its policy, and whether its rules hold."""
