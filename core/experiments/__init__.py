"""Images whose truth is known, and the experiments of the papers."""
