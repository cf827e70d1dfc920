"""Parsing source files with tree-sitter: their symbols and their fingerprints."""
