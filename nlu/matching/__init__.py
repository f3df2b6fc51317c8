"""Finding menu phrases, numbers and off-menu food in text."""
