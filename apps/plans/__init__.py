"""Planning, approving and applying changes, and the inventory of what was applied."""
