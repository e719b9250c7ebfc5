"""What a runner may say to the engine.

Its connection is signed in as the server, since a cluster may have given iwf only one credential.
So each command is read here, and only one that stays within the runner's own subjects is passed on.
"""

import re
from typing import NamedTuple

MAX_MESSAGE_BYTES = 1024 * 1024
_MAX_LINE_BYTES = 4096
_MOST_SUBSCRIPTIONS = 16
_PUB = re.compile(r"PUB +([$\w.-]+) +(?:([\w.-]+) +)?(\d{1,8})", re.ASCII)
_SUB = re.compile(r"SUB +([\w.*-]+) +(\d{1,9})", re.ASCII)
_OTHER = re.compile(r"PING|PONG|UNSUB \d{1,9}( \d{1,9})? ?", re.ASCII)


class Subjects(NamedTuple):
    """One runner's."""

    orders: str
    reports: str
    inbox: str
    stream: str
    consumer: str


class Trespass(Exception):
    pass


class Gateway:
    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        # Newer servers may put a domain and an account before the stream.
        own = re.escape(f"{subjects.stream}.{subjects.consumer}")
        self._ack = re.compile(rf"\$JS\.ACK\.([\w-]+\.[\w-]+\.)?{own}(\.\d+){{5}}(\.\w+)?")
        self._waiting = bytearray()
        self._subscriptions = 0

    def admit(self, data: bytes) -> bytes:
        """The commands that are now complete, to be passed on."""
        waiting, passed = self._waiting, bytearray()
        waiting += data
        while (end := waiting.find(b"\r\n", 0, _MAX_LINE_BYTES)) >= 0:
            line, size = waiting[:end].decode("latin-1"), end + 2
            if publishing := _PUB.fullmatch(line):
                size += self._check_publishing(*publishing.groups()) + 2
                if len(waiting) < size:
                    return bytes(passed)
                if waiting[size - 2 : size] != b"\r\n":
                    raise Trespass("A message is longer than it says.")
            elif subscribing := _SUB.fullmatch(line):
                self._subscriptions += 1
                if not self._own(subscribing[1]) or self._subscriptions > _MOST_SUBSCRIPTIONS:
                    raise Trespass(f"It may not subscribe to {subscribing[1]}.")
            elif not (_OTHER.fullmatch(line) or line.startswith("CONNECT ")):
                raise Trespass(f"It may not send {line[:80]!r}.")
            if not line.startswith("CONNECT "):
                passed += waiting[:size]
            del waiting[:size]
        if len(waiting) >= _MAX_LINE_BYTES:
            raise Trespass("A command is too long.")
        return bytes(passed)

    def _check_publishing(self, subject: str, reply: str | None, size: str) -> int:
        allowed = subject == self._subjects.reports or self._ack.fullmatch(subject)
        # The engine would write its answer to any subject that is named for the reply.
        if not allowed or (reply and not self._own(reply)):
            raise Trespass(f"It may not publish to {subject if not allowed else reply}.")
        if int(size) > MAX_MESSAGE_BYTES:
            raise Trespass(f"A message of {size} bytes is over the limit of {MAX_MESSAGE_BYTES}.")
        return int(size)

    def _own(self, subject: str) -> bool:
        return subject.startswith(f"{self._subjects.inbox}.")
