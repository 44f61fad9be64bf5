"""Segmenting by smoothing and cutting, for images that no chain explains."""
