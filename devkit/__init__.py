"""Tools that tests and benchmarks share: a real broker, daemons on it, and oracles."""
