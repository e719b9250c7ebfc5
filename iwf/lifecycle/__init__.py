"""What may happen to a task, and what starts next. Nothing here does I/O."""
