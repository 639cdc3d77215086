"""The model directory, the folding of its weights into score rows, and the Tagger."""
