"""Taking a cluster over from Flux, one Kustomization at a time, and giving one back."""
