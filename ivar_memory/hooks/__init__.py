"""The entry point for agent clients' hooks: fast, silent, and always exiting 0."""
