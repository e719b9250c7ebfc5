"""A task's work from its worktree to its base: finish, merge, discard and restore."""
