"""A workspace's run command, started in a task's worktree on a port of its own."""
