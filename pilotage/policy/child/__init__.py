"""Running modules outside a cluster, in a process that is given no credentials and no secret values."""
