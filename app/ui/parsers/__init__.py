"""The side-by-side comparison of parsers on the order page."""
