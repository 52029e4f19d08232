"""Connectors, the mappings of secrets to Secrets and workloads, and what was last read of each."""
