"""The index's file and tables, and keeping its pages up to date."""
