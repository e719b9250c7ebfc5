"""Credentials from Bitwarden."""
