"""Pilotage timed through its REST API, beside kubectl. docs/performance.md gives the method and the figures."""
