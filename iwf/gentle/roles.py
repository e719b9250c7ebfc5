"""A role is a Markdown file. Its front matter is edited by line, so the rest stays as written."""

import json
import re
from pathlib import Path

from ..api.gentle import Route
from ..errors import Refusal, invalid
from .documents import MAX_BYTES, read, replace_file

_FRONT = re.compile(r"\ufeff?---[ \t]*(\r?\n)((?:.*\n)*?)---[ \t]*\r?$", re.MULTILINE)


class RoleFile:
    def __init__(self, path: Path) -> None:
        self.path, self._data = path, read(path) or b""
        self._text = self._data.decode(errors="surrogateescape")
        self._front = _FRONT.match(self._text)
        self.name = self.field("name") or path.stem

    @property
    def route(self) -> Route:
        return Route(self.field("model"), self.field("thinking") or self.field("effort"))

    def field(self, key: str) -> str | None:
        found = self._front and re.search(_line(key), self._front[2], re.MULTILINE)
        value = " ".join(found[1].split()).removeprefix("> ").removeprefix("| ") if found else ""
        if quoted := re.fullmatch(r"""(["'])(.*)\1""", value):
            value = quoted[2].replace('\\"', '"')
        return value.encode(errors="replace").decode() or None

    def set_route(self, route: Route) -> None:
        if not self._front or route == self.route or len(self._data) > MAX_BYTES:
            return
        newline, front = self._front[1], self._front[2]
        for key, value in (("model", route.model), ("thinking", route.effort), ("effort", None)):
            line = f"{key}: {_scalar(value)}{newline}" if value else ""
            old = re.search(_line(key), front, re.MULTILINE)
            front = front[: old.start()] + line + front[old.end() :] if old else front + line
        text = self._text[: self._front.start(2)] + front + self._text[self._front.end(2) :]
        replace_file(self.path, self._data, text.encode(errors="surrogateescape"))


def role_files(folder: Path) -> dict[str, RoleFile]:
    files = (RoleFile(path) for path in sorted(folder.glob("*.md")) if path.is_file())
    return {file.name: file for file in files}


def create_role(folder: Path, name: str, description: str, tools: list[str], prompt: str) -> None:
    path = folder / f"{name}.md"
    if name in role_files(folder) or path.exists() or path.is_symlink():
        raise Refusal(f"There is a role {name} already.", "Choose another name.")
    if odd := [tool for tool in tools if not re.fullmatch(r"[\w.:*-]+", tool)]:
        raise invalid(f"{odd[0][:80]!r} is not a tool's name.", "Name tools such as read or bash.")
    fields = {"name": _scalar(name), "description": _scalar(" ".join(description.split()) or name)}
    if tools:
        fields["tools"] = ", ".join(tools)
    front = "".join(f"{key}: {value}\n" for key, value in fields.items())
    replace_file(path, None, f"---\n{front}---\n\n{prompt.strip()}\n".encode())


def _line(key: str) -> str:
    """With the indented lines that continue it."""
    return rf"^{key}:(.*\n(?:[ \t]+.*\n)*)"


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z](?:[\w ./,@+-]|:(?! |$))*", text)
    return text if plain else json.dumps(text, ensure_ascii=False)
