"""The machine that a task runs on. Nothing else touches a task's worktree or processes."""
