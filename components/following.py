"""Following the engine's numbered stream of changes."""

from iwf.client.following import Follower

__all__ = ["Follower"]
