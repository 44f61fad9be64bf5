"""Auto: the best segmentation that can be had knowing only the number of classes."""
