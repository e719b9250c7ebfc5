"""The desktop app: a window and a tray icon. Only it needs the `desktop` extra."""
