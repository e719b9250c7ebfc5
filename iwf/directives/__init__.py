"""Directives, by which cron and launchers drive a team."""
