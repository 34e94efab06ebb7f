"""The New study page: from an upload to a study, without a terminal."""
