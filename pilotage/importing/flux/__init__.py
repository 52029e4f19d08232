"""Reading a Flux repository as Flux's controllers would, with no cluster to ask."""
