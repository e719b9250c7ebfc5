"""Who needs a person, and for how long they have."""
