"""Exporting and importing a hall's memory."""
