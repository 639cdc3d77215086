"""Each attribute, defined once for training and for tagging."""
