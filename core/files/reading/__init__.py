"""From a file of any format to an `Image`, a truth or a mask."""
