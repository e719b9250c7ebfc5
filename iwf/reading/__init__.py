"""Searching transcripts, and drawing the code in them."""
