"""Importing menus from users' files, and storing them in the data directory."""
