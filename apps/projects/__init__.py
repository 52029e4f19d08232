"""Projects, their revisions, and the index of their templates."""
