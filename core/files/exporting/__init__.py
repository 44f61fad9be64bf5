"""From a result to its pictures, its table of objects and its report."""
