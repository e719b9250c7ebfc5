"""What `iwf runner start` runs. It loads neither Panel nor the database."""
