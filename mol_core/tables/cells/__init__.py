"""What a cell means: a number, a date, a time, a category or nothing."""
