"""The dashboard's pages of secrets. None of them calls a store."""
