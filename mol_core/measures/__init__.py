"""One definition of each everyday measure, with its interval."""
