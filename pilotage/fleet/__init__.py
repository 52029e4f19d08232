"""Many clusters at once: which go when, and which of their changes are the same."""
