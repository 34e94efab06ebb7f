"""The whole front in everyday measures."""
