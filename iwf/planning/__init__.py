"""Planners and their drafts."""
