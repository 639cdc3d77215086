"""What users hand us: files, posts in their wire formats, tables and lists of names."""
