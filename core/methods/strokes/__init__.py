"""Classes told apart by brightness and texture, as learned from painted strokes."""
