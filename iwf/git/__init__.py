"""Everything iwf does with git. Only `command` runs the program."""
