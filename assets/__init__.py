"""Files that ship with iwf: icons, fonts and the built JavaScript."""
