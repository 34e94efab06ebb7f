"""What the pages share: the frame, the studies, form fields and uploads."""
