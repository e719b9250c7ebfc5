"""Tickets from every connection, to read, answer and turn into tasks."""

import param

from ..base import Screen, View

_TICKET = "M4 6h16v4a2 2 0 000 4v4H4v-4a2 2 0 000-4zM14 9v1M14 14v1"


class Tickets(View):
    workspace = param.String(default=None, allow_None=True, doc="Proposed for a new task.")

    screen = Screen("tickets", "Tickets", "main", _TICKET, 6)
