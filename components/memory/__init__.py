"""The teams' history: its figures, a search, and where else it is stored."""

from ..base import Screen, View

_CLOCK = "M4 12a8 8 0 102.6-5.9M4 4v4.5h4.5M12 8v4.5l3 1.5"


class Memory(View):
    screen = Screen("memory", "Memory", "main", _CLOCK, order=17)
