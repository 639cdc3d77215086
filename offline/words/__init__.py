"""Word representations, learned from unlabelled tweets."""
