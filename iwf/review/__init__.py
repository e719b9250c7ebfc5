"""A task's changes, as a list of files and as coloured hunks."""
