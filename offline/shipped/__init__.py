"""How the model in the package is made, and which posts it has seen."""
