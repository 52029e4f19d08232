"""Pages for projects, their files and their templates."""
