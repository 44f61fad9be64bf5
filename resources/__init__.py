"""Sample images and the icon."""
