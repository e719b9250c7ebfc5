"""Reaching iwf from other devices: interfaces, Tailscale and proxies."""
