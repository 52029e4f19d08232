"""Helm charts: fetching one, and running `helm template` on it."""
