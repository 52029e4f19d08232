"""Running users' modules and expressions in a process that is given no credentials and no secret values."""
