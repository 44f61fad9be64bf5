"""The ways to segment. Each has a `fit`, which returns a `Classifier`."""
