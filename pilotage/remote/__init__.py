"""Talking to the hosts that a project names: their credentials, HTTP, and the registry protocol."""
