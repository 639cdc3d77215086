"""Searches over strings of bits. Nothing here knows what a bit stands for or how it is scored."""
