"""Asking the agent CLIs on this machine about themselves."""
