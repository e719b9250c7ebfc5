"""The library is a folder of Markdown files, which the user may also edit by hand."""

from pathlib import Path

from ..errors import invalid, missing, too_large
from ..roster.names import checked_name
from ..settings import Settings
from ..tasks.text import checked_text
from ..text import decoded
from ..writing import write_whole

MAX_INSTRUCTION_BYTES = 40_000
"""Some CLIs take a role and a file together in one argument, which Linux limits to 128 KiB."""


def checked_instructions(text: str, what: str) -> str:
    if len(text.encode()) > MAX_INSTRUCTION_BYTES:
        raise too_large(f"The {what}", MAX_INSTRUCTION_BYTES, "Shorten it.")
    if "\0" in text:
        raise invalid(f"The {what} is not text.", "Save it as UTF-8.")
    return checked_text(text, what).removeprefix("\ufeff").replace("\r\n", "\n")


class Library:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.folder("AGENTS_FILES_DIR", "agents-files")

    def names(self) -> list[str]:
        found = (path.stem for path in self._folder.glob("[!.]*.md") if path.is_file())
        return sorted(found, key=str.casefold)

    def read(self, name: str) -> str:
        with self._existing(name).open("rb") as file:
            text = decoded(file.read(2 * MAX_INSTRUCTION_BYTES + 4), name, errors="replace")
        return checked_instructions(text, f"file {name}.md") if text.strip() else ""

    def write(self, name: str, text: str) -> None:
        name = name if name in self.names() else checked_name(name.removesuffix(".md"))
        content = checked_instructions(text, "file").encode()
        self._folder.mkdir(parents=True, exist_ok=True)
        write_whole((self._folder / f"{name}.md").resolve(), content, private=True)

    def remove(self, name: str) -> None:
        self._existing(name).unlink()

    def _existing(self, name: str) -> Path:
        if name not in self.names():
            raise missing(
                f"The AGENTS.md library has no {name[:80]!r}.",
                "See what it has with: iwf instructions list",
            )
        return self._folder / f"{name}.md"
