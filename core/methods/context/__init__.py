"""Context learned on the image itself, on top of a chain."""
