"""Gentle AI's JSON files, which other programs edit too."""

import hashlib
import json
import os
import stat
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from ..errors import Refusal, invalid, too_large

Json = dict[str, Any]
MAX_BYTES = 2_000_000
_KIND = "gentle-pi.agent_model_"
_MEND = "iwf has left it as it is. Mend it, then try again."


def envelope(kind: str, **members: Any) -> Json:
    return {"kind": _KIND + kind, "version": 1, **members}


def formatted(content: Json) -> str:
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()


def parse(data: bytes | str, source: object, kind: str | None, remedy: str = _MEND) -> Json:
    if len(data) > MAX_BYTES:
        raise too_large(str(source), MAX_BYTES, remedy)
    try:
        content = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise invalid(f"{source} is not valid JSON at {where}: {error.msg}.", remedy) from None
    except (ValueError, RecursionError):
        raise invalid(f"{source} is not readable JSON.", remedy) from None
    if not isinstance(content, dict):
        raise invalid(f"{source} does not hold a JSON object.", remedy)
    if kind and (content.get("kind"), content.get("version")) != (_KIND + kind, 1):
        raise invalid(f"{source} is not of kind {_KIND}{kind}, version 1.", remedy)
    return content


def read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.", _MEND) from None


def replace_file(path: Path, old: bytes | None, new: bytes) -> None:
    """Atomically, through a link such as a dotfile manager's, and only if it still holds `old`."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as file:
        try:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
            if read(path) != old:
                raise changed(path)
            if old is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            Path(file.name).replace(target)
        finally:
            Path(file.name).unlink(missing_ok=True)


def changed(path: Path) -> Refusal:
    cause = f"Another program has changed {path} since you read it."
    return Refusal(cause, "Nothing was saved. Look at it again, then repeat your change.")


class Document:
    """Edit `content` in place, so that keys unknown to iwf stay."""

    def __init__(self, path: Path, kind: str | None = None) -> None:
        self.path, self.data = path, read(path)
        blank = envelope(kind) if kind else {}
        self.content = blank if self.data is None else parse(self.data, path, kind)

    def save(self) -> None:
        data = formatted(self.content).encode()
        replace_file(self.path, self.data, data)
        self.data = data


def version_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
