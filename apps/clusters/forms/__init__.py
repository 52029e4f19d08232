"""Forms for clusters, their connections and their instances."""
