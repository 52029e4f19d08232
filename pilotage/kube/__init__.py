"""Talking to a cluster: client, discovery, compare, apply, health."""
