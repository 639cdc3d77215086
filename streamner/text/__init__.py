"""Characters, tokens with offsets, and their labels."""
