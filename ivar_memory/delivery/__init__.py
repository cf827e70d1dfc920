"""Pushing a reviewed feature, and cleaning up after it."""
