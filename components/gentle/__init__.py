"""Gentle AI's profiles and its global routing."""

from ..base import Screen, View

_FORK = "M4 12h5c3 0 3-6 6-6h5M9 12c3 0 3 6 6 6h5M17 3l3 3-3 3M17 15l3 3-3 3"


class Gentle(View):
    screen = Screen("gentle", "Gentle AI", "main", _FORK, 85)
