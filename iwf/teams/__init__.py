"""Teams: roles that take a spec to a merge, each turn an ordinary task."""
