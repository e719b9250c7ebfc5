"""The repositories that tasks work in."""
