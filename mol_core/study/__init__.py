"""`learn`, `Study` and `Choice`: the public front of all that the other packages do."""
