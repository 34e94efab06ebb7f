"""The Compare page: a few models side by side."""
