"""Adding our entries to the clients' files and taking them out again, a module a format."""
