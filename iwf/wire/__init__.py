"""What passes to and from an agent, besides its transcript."""
