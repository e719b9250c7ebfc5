"""Starting without a terminal: as a service, or from an icon."""
