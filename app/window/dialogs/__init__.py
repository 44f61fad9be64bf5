"""The dialogs, each of which one command opens."""
