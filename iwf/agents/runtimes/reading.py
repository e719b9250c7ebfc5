"""Recognising a shell line that only reads. Codex and pi look at files through the shell."""

import re
import shlex

# No variable, glob, redirection or escape fits, so the shell runs exactly the words seen here.
_WORD = r"""(?:[\w./:,=+@%~-]|'[^']*'|"(?:[^"$`\\!]|\\[^"$`\n])*+")++"""
_COMMAND = re.compile(rf" *+({_WORD}(?: ++(?!2>){_WORD})*+)(?: ++2>/dev/null)? *+(?:&&|\|\|?|;|\Z)")
_PLAIN = {"cat", "head", "tail", "wc", "ls", "pwd", "nl", "grep"}
_FIND = {"-name", "-iname", "-path", "-type", "-maxdepth", "-mindepth", "-not", "-o", "-print"}
_GIT = {"status", "diff", "log", "show", "ls-files", "rev-parse", "blame"}
_RUNS_OR_WRITES = {
    "rg": re.compile(r"--pre\b|--hostname|--search-zip|-\w*z"),
    "git": re.compile(r"--(?:ou|ext|textc|show-sig|help)"),
}
_MAX_CHARACTERS = 2000


def places_read(line: str, at_top: bool) -> list[str] | None:
    """Every word that may be a path, or None if the line may do more than read.

    Below the top of the worktree git is left out, since plain files could pose as a repository.
    """
    if not line or len(line) > _MAX_CHARACTERS:
        return None
    places, position = ["."], 0
    while position < len(line):
        if not (command := _COMMAND.match(line, position)):
            return None
        program, *words = shlex.split(command[1])
        options = [word for word in words if word.startswith("-")]
        if any("/" in option for option in options) or not _reads(program, words, options, at_top):
            return None
        places += [word for word in words if word not in options]
        position = command.end()
    return places


def _reads(program: str, words: list[str], options: list[str], at_top: bool) -> bool:
    if program in _RUNS_OR_WRITES and any(map(_RUNS_OR_WRITES[program].match, options)):
        return False
    match program, words:
        case "sed", ["-n", lines, *_]:
            return options == ["-n"] and bool(re.fullmatch(r"\d+(,(\d+|\$))?p", lines))
        case "git", [verb, *_]:
            return at_top and verb in _GIT
        case "find", _:
            return _FIND.issuperset(options)
    return program in _PLAIN or program == "rg"
