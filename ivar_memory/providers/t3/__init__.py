"""T3 Code."""
