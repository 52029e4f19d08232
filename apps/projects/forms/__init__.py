"""What the pages of projects, sources and credentials ask for."""
