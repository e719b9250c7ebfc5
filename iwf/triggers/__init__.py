"""Webhooks and schedules that start saved workflows."""
