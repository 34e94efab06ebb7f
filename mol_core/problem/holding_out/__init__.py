"""Which rows are one case, and which are held out when."""
