"""What would run for a choice of agent."""
