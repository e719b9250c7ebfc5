"""Names that people give, which also serve in addresses and as file names."""

import re

from ..errors import invalid


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+()-]{0,59}", name := name.strip()):
        raise invalid(
            f"{name[:80]!r} cannot be a name.",
            "Use up to 60 letters, digits, spaces and .+()-_, starting with a letter or a digit.",
        )
    return name
