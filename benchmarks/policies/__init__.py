"""Policies: admission beside Pepr."""
