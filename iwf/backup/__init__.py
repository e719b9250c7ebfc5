"""Saving the data folder and all unmerged work to one file, and bringing them back."""
