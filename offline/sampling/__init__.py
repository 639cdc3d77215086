"""Choose, from a stream of any length, the posts whose labels would teach a model most."""
