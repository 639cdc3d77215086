"""The offline commands, each a thin layer over an importable function."""
