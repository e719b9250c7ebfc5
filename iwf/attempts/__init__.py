"""Best of N: one prompt, several agents, one attempt kept."""
