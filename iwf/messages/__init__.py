"""The messages that wait for an agent."""
