"""The files of posts that `streamner tag` reads."""
