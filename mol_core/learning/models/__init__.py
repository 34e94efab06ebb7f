"""Step 3: the joint classes, built in or the user's own."""
