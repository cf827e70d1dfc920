"""Suggesting pages and memories from what happened in sessions."""
