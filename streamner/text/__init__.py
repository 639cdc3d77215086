"""Tokens with offsets, and posts from the wire formats."""
