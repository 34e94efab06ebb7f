"""A pretrained sentence model, through which teachers read free text."""
