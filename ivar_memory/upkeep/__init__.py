"""Keeping a hall healthy: doctor, status, backup, tidy and suggest."""
