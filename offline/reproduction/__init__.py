"""Repeats the two papers' experiments and writes docs/reproduction.md: `make reproduce`."""
