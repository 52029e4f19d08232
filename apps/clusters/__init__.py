"""Environments, clusters, and the instances on them."""
