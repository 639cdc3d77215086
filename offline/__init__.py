"""What makes models: corpora, training, scoring, feature search and word representations."""
