"""Pages for plans: reading one, deciding on it, and watching it apply."""
