"""The speed, memory and accuracy targets. `make bench` runs them."""
