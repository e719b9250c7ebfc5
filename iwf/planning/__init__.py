"""Planners, their drafts, and what else agents may ask of iwf."""
