"""The files that `streamner tag` reads, and the forms that it writes."""
