"""Rows that come after a study: reading them, and whether its promises hold on them."""
