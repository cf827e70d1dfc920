"""The git repository: finding it, its settings, and every call to git."""
