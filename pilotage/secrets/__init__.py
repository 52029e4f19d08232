"""Keeping secret values secret."""
