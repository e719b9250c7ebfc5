"""Passing a worktree from one step or turn to the next."""
