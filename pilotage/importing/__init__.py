"""Making a project of what people already run: plain manifests, a kustomize tree or a Flux repository."""
