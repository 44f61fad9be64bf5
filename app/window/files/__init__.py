"""Opening and saving: images, projects, strokes, models and the copy for a crash."""
