"""Policies: rules and modules, their modes and exceptions, where they are installed, and what scans find."""
