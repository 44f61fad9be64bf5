"""What is drawn with a `QPainter`, alike on the screen and in exported figures."""
