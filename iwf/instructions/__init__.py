"""The AGENTS.md library."""
