"""What was learned: the study, its choices, its folder and its exports."""
