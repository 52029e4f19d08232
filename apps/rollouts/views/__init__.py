"""Pages for rollouts, stages, and comparing clusters."""
