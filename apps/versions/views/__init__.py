"""The grid of versions, one of its cells, and the rules that bump by themselves."""
