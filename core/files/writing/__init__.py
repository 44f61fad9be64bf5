"""Writing pictures and tables, each file whole or not at all."""
