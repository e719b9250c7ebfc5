"""Files that go to an agent with a prompt or a message."""
