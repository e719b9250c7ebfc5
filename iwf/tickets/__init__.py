"""Tickets from Jira, GitHub and GitLab, and turning them into tasks."""
