"""What the agents cost and how their work ended."""
