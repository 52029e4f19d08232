"""From an instance and its files to Kubernetes objects."""
