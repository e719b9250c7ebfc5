"""The HTTP side: the guard, REST, and the launchers of the page."""
