"""What follows a choice: keep it, label what it needs, and update the study."""
