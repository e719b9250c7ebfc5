"""Pull and merge requests: pushing, following, merging, and going back to the agent."""
