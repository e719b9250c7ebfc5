"""Which files a project gets, and changing them without losing what the user made of them."""

import difflib
import hashlib
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..api.project import FileChange
from ..errors import invalid
from ..markup.text import read_file
from ..markup.tree import normalised
from ..writing import write_whole
from .config import ProjectConfig
from .file import CONFIG_FILE
from .hook_settings import HOOK_NAMES, SETTINGS_FILE, with_hooks, without_hooks

MANIFEST_FILE = ".claude/iwf-installed.json"
_LAUNCHER = ".claude/hooks/iwf"
_EDITED, _USERS = "You edited it.", "It is your own."


class Manifest(msgspec.Struct):
    """What iwf wrote, by which it tells its own files from the user's."""

    files: dict[str, str] = {}
    hooks: list[str] = []


class Step(NamedTuple):
    path: str
    before: str | None
    after: str | None
    note: str = ""

    def shown(self) -> FileChange:
        if self.before == self.after:
            return FileChange(self.path, "keep", self.note)
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        diff = "\n".join([*difflib.unified_diff(old, new, lineterm="")][2:])
        if self.after is None:
            return FileChange(self.path, "delete", diff=diff)
        return FileChange(self.path, "create" if self.before is None else "update", diff=diff)


def templates(config: ProjectConfig) -> dict[str, str]:
    folder = Path(str(files("iwf.assets") / "team"))
    rules = {"quality", "domain", "handoffs", config.stack.runtime, config.stack.framework}
    rules |= {"schema"} if config.schema.enabled else set()
    return {
        f".claude/{path.relative_to(folder)}": path.read_text("utf-8")
        for path in sorted(folder.glob("*/*"))
        if path.parent.name != "rules" or path.stem in rules
    }


def installing(
    root: Path, config: ProjectConfig, new_config: str | None, restore: bool
) -> list[Step]:
    """With `restore`, what the user has deleted since comes back."""
    old, wanted = _manifest(root), templates(config)
    steps, hashes = [], {}
    if new_config is not None:
        steps.append(Step(CONFIG_FILE, _text(root, CONFIG_FILE), new_config))
        hashes[CONFIG_FILE] = _hash(new_config)
    elif CONFIG_FILE in old.files:
        hashes[CONFIG_FILE] = old.files[CONFIG_FILE]
    for path, template in wanted.items():
        if _is_linked(root, path):
            steps.append(Step(path, None, None, "It is behind a link."))
            continue
        text, written = _text(root, path), old.files.get(path)
        hashes[path] = _hash(template)
        if text is None:
            gone = Step(path, None, None, "You deleted it.")
            steps.append(gone if written and not restore else Step(path, None, template))
        elif _hash(text) == written != hashes[path]:
            steps.append(Step(path, text, template))
        elif _hash(text) != hashes[path]:
            steps.append(Step(path, text, text, _EDITED if written else _USERS))
            del hashes[path]
            hashes |= {path: written} if written else {}
    steps += _deleting(
        root, {p: h for p, h in old.files.items() if p not in (*wanted, CONFIG_FILE)}
    )
    settings, manifest = _text(root, SETTINGS_FILE), _text(root, MANIFEST_FILE)
    steps.append(Step(SETTINGS_FILE, settings, with_hooks(settings, () if restore else old.hooks)))
    if (new := Manifest(hashes, HOOK_NAMES)) != old:
        listing = msgspec.json.format(msgspec.json.encode(new)).decode()
        steps.append(Step(MANIFEST_FILE, manifest, f"{listing}\n"))
    return _told(steps)


def removing(root: Path) -> list[Step]:
    settings = _text(root, SETTINGS_FILE)
    # The hooks go first, since they would block every edit once their script is gone.
    steps = [Step(SETTINGS_FILE, settings, without_hooks(settings))]
    steps += _deleting(root, _manifest(root).files)
    return _told([*steps, Step(MANIFEST_FILE, _text(root, MANIFEST_FILE), None)])


def carry_out(root: Path, steps: list[Step]) -> None:
    """The manifest is the last step, so a run that is cut short can be repeated."""
    for path, before, after, _ in steps:
        file = root / path
        if after is None and before is not None:
            file.unlink(missing_ok=True)
            with suppress(OSError):  # the folder holds other files
                file.parent.rmdir()
        elif after is not None and after != before:
            mode = 0o755 if path == _LAUNCHER else file.stat().st_mode if file.exists() else None
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, after.encode())
            if mode:
                file.chmod(mode)


def _told(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.before != step.after or step.note]


def _deleting(root: Path, written: dict[str, str]) -> list[Step]:
    # The manifest comes with the repository, so it may name nothing but iwf's kind of file.
    ours = [p for p in written if p.startswith(".claude/") and not _is_linked(root, p)]
    return [
        Step(path, text, None) if _hash(text) == written[path] else Step(path, text, text, _EDITED)
        for path in ours
        if (text := _text(root, path)) is not None
    ]


def _is_linked(root: Path, path: str) -> bool:
    return "\0" in path or (root / path).resolve() != root.resolve() / path


def _text(root: Path, path: str) -> str | None:
    if _is_linked(root, path):
        cause = f"{path} is behind a link, and iwf would change a file somewhere else."
        raise invalid(cause, "Replace the link with a copy, then try again.")
    return read_file(root / path) if (root / path).exists() else None


def _hash(text: str) -> str:
    """The same after git or an editor has changed the line ends."""
    return hashlib.sha256(normalised(text).encode()).hexdigest()[:16]


def _manifest(root: Path) -> Manifest:
    try:
        return msgspec.json.decode(normalised(_text(root, MANIFEST_FILE) or "{}"), type=Manifest)
    except msgspec.DecodeError as error:
        remedy = "Restore it from git, or delete it: iwf then takes the files for your own."
        raise invalid(f"{MANIFEST_FILE} cannot be read: {error}.", remedy) from None
