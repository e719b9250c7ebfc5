"""A project's `.claude` folder: its configuration, and what `iwf team init` installs."""
