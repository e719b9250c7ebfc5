"""The services of worktrees. The engine finds each once it is imported."""

from . import disk, lifetime, suggestions  # noqa: F401
