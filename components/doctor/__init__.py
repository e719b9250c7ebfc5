"""The settings card that shows each agent CLI's path, version and login."""
