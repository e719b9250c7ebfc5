"""The engine itself: its settings, its stream of changes, and the doctor."""
