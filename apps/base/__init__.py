"""What every app stands on: errors, keys, encrypted fields and blobs."""
