"""What is stored: a CRF, its resources, and the directory that holds them."""
