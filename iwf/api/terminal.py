"""Operations on terminals. Their traffic is ordinary operations, so the one guard covers it."""

from typing import Annotated

from msgspec import Struct

from .files import Rooted, Wait
from .operation import Operation, about, operation

TerminalId = Annotated[str, about("The terminal's id.")]
Cells = Annotated[int, about("A number of character cells.", ge=1, le=2000)]


@operation("terminal.open", "POST /terminals", command=False)
class OpenTerminal(Rooted, Operation[str]):
    """Return the id of a folder's terminal, starting the user's shell there if none runs."""

    columns: Cells = 80
    rows: Cells = 24


class Printed(Struct):
    data: bytes
    end: Annotated[int, about("Where to read on from.")]
    status: Annotated[int | None, about("The exit status, once all has been read.")]


@operation("terminal.read", "GET /terminals/{terminal}", command=False)
class ReadTerminal(Operation[Printed]):
    """Read what a terminal has printed after an offset, as far as that is still kept."""

    terminal: TerminalId
    after: Annotated[int, about("A number of bytes.", ge=0)] = 0
    wait: Wait = 0


@operation("terminal.write", "POST /terminals/{terminal}", command=False)
class WriteTerminal(Operation[None]):
    """Type into a terminal."""

    terminal: TerminalId
    text: str


@operation("terminal.resize", "PATCH /terminals/{terminal}", command=False)
class ResizeTerminal(Operation[None]):
    """Tell a terminal's programs its new size."""

    terminal: TerminalId
    columns: Cells
    rows: Cells


@operation("terminal.close", "DELETE /terminals/{terminal}", command=False)
class CloseTerminal(Operation[None]):
    """Hang up on a terminal's programs, as closing its window would."""

    terminal: TerminalId
