"""State in SQLite: the tables, and opening and upgrading the database."""
