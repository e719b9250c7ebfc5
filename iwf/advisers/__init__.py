"""Agents that are asked for an opinion, and whose own edits are thrown away."""
