"""Knowing what is in each worktree now, from file events."""
