"""Commands that are more than one operation. Each module lists its own in `COMMANDS`."""
