"""What is kept on disk between runs, only so that the next one starts sooner."""
