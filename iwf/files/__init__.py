"""The files of a worktree or a checkout: listing, watching and editing them."""
