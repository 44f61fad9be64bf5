"""The column on the left, and its sections."""
