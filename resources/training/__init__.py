"""The simulator of images, and the training of Auto's network on them, which needs torch."""
