"""What passes to and from an agent."""
