"""The one place where iwf imports its components, and with them Panel."""

from iwf.components.board import Board
from iwf.components.console import Console
from iwf.components.diff import Diff
from iwf.components.inbox import Inbox
from iwf.components.overview import Overview
from iwf.components.shell import Shell

__all__ = ["Board", "Console", "Diff", "Inbox", "Overview", "Shell"]
