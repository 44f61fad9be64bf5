"""Read images, truths, masks and strokes; write results and fitted models."""
