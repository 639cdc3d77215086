"""Sums of weights, and batch decoding. It knows nothing of words."""
