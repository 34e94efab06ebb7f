"""Files, folders and frames, opened into named columns of cells as written."""
