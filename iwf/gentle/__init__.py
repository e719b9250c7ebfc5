"""Gentle AI's profiles, routing and roles, kept in its own files."""
