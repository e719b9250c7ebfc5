"""Who may use iwf."""
