"""The one owner of a data folder. It binds each operation to a service."""
