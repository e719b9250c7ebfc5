"""Every operation of iwf, declared once. These modules stay cheap to import.

REST, OpenAPI, the client, the command line and the page are all derived from the declarations.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from .operation import DECLARED, Declaration


@cache
def declarations() -> dict[str, Declaration]:
    """All operations by name, such as `task.add`."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return {declaration.name: declaration for declaration in DECLARED.values()}
