"""From the rendered instances of a cluster, its inventory and its live objects to ordered changes."""
