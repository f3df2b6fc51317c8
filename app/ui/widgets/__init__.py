"""Colors, fonts, icons and the basic widgets that use them."""
