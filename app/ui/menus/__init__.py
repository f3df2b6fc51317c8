"""Opening, importing, editing and presenting menus."""
