"""The local, read-only web view. It calls the same functions as the commands and hooks."""
