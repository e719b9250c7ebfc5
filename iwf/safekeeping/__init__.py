"""Putting back the git objects and LFS files that a sandboxed command deletes."""
