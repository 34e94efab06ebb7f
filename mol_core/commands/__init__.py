"""What each subcommand does. Results go to standard output, and messages to standard error."""
