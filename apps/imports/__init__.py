"""Making a project of what people already run: reading a tree in a worker, and confirming what was found."""
