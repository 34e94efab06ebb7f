"""From a table's columns to the features of a model."""
