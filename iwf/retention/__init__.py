"""Letting go of the by-products of work that has landed."""
