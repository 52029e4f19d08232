"""Looking versions up, beside crane and helm."""
