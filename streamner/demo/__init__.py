"""The whole pipeline on an embedded broker, and the sample tweets, which are model-written."""
