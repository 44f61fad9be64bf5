"""Numerical pieces that the methods share. None of them knows a method."""
