"""What tags: from a model and texts to entities."""
