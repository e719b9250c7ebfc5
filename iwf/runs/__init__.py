"""Runs of workflows. Each step that is due becomes an ordinary task."""
