"""iwf in a terminal, on Textual. Like the page, it only calls operations."""
