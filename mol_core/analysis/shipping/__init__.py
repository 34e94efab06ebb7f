"""Models that outlive their study's rows: in a bundle, or in the study that replaces theirs."""
