"""Statements: the lines of a page that the repository can confirm or refute."""
