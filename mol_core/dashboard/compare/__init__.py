"""The Compare page: pinned models side by side."""
