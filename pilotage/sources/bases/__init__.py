"""Remote bases: the folders of git repositories, and the files on web servers, that a kustomization names by URL."""
