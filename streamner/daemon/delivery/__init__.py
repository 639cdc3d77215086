"""The guarantees, built once on the broker contract: where to read, and when to commit."""
