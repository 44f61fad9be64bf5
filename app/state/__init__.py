"""The state of the work on screen, free of Qt: the image, strokes, runs and views."""
