"""How the model in the package is made."""
