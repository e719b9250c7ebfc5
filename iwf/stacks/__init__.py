"""Tasks that start on top of unmerged work, and rescue tasks."""
