"""What a task's agent has said."""
