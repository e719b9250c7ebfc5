"""What is worth a notification, and the channels that carry it."""
