"""The clients' own memory files, and a mirror of them that survives a moved checkout."""
