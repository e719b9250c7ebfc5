"""Reading the YAML and JSON that people write."""
