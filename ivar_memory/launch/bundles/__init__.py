"""Bundles: an agent's role in a plain folder, tied to no provider or model."""
