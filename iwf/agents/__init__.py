"""Conversations with agent CLIs: codecs, launches and transcripts."""
