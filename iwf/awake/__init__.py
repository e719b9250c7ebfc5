"""Keeping the computer awake while agents work."""
