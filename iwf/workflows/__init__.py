"""Workflow files: reading, checking, editing and keeping them."""
