"""Keeping agents within their limits and their sandbox."""
