"""The secondary pages: menu and teaching."""
