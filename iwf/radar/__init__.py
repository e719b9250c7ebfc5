"""Predicting conflicts between tasks, and with their base."""
