"""Finding secrets in text, and keeping them out of what is stored."""
