"""Version entries on each cluster: what runs, what is wanted and what is available, and moving them up."""
