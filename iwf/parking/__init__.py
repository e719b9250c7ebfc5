"""Stopping idle agents, so that an idle task holds no process."""
