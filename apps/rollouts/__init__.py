"""Plans for many clusters, reviewed once and applied in stages; and promoting from one cluster to others."""
