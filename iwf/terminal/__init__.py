"""Shells and other programs on pseudo-terminals, which last as long as the server."""
