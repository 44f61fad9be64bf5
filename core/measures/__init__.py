"""Figures about a segmentation."""
