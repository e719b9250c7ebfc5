"""Editing the graph from the board."""
