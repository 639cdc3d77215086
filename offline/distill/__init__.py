"""Teach the CRF from tweets that a slower, better tagger has labelled."""
