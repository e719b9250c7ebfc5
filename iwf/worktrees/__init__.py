"""The worktrees that iwf keeps: a task's own, the spares, and those for merges."""
