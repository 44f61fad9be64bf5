"""Classes told apart by how they look, as learned from painted strokes."""
