"""The ways in which a workload receives a Secret: one strategy in each module."""
