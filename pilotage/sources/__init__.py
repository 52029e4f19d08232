"""Where trees of files come from."""
