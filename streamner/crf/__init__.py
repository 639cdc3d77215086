"""Batch decoding over score arrays. It knows nothing of words."""
