"""A task's work from its worktree to its base: finish, check, merge, discard and restore."""
