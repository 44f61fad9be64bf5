"""The middle of the window: the panes, their input, and the bars above and below them."""
