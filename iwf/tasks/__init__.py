"""Adding, editing, linking and waiting for tasks."""
