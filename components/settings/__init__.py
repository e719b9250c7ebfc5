"""Settings, in sections. Each feature adds its cards to one."""

import param

from ..base import Screen, View

_SLIDERS = "M4 7h9M19 7h1M4 17h1M11 17h9M16 4v6M8 14v6"


class Settings(View):
    route = param.Dict(default={}, allow_None=True, doc="Its `section` is shown.")

    screen = Screen("settings", "Settings", "main", _SLIDERS, 90)
