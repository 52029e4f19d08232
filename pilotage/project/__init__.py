"""The project format: reading, validating, resolving and editing a tree of project files."""
