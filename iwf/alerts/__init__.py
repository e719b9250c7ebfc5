"""Notifications by ntfy, Slack, Discord, the desktop and webhooks."""
