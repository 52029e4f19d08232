"""Moving in from Flux, and moving out."""
