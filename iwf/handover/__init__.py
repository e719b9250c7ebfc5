"""Going on with a task after a rate limit, or with another agent."""
