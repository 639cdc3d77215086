"""A streaming named-entity tagger for tweets."""
