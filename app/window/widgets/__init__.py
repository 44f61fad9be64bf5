"""Basic widgets, prompts and the theme. They know nothing of the session."""
