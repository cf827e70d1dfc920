"""The SQLite files that cannot be rebuilt, and how any database is opened."""
