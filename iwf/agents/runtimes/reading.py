"""Recognising a shell line that only reads. Codex and pi look at files through the shell."""

import re
import shlex

# No variable, glob, redirection or escape fits, so the shell runs exactly the words seen here.
# Shells disagree on a backslash before a closing single quote.
_WORD = r"""(?:[\w./:,=+@%~-]|'[^']*(?<!\\)'|"(?:[^"$`\\!]|\\[^"$`\n])*+")++"""
_COMMAND = re.compile(rf" *+({_WORD}(?: ++(?!2>){_WORD})*+)(?: ++2>/dev/null)? *+(?:&&|\|\|?|;|\Z)")
_GIT_VERBS = {"status", "diff", "log", "show", "ls-files", "rev-parse", "blame"}
_MAX_CHARACTERS = 2000


def _options(letters: str, names: str = "", others: str = "--") -> re.Pattern[str]:
    long = "|".join(names.split())
    return re.compile(rf"-[{letters}\d]+|--(?:{long})(?:=.*)?|{others}", re.ASCII | re.DOTALL)


_SEARCHING = """line-number ignore-case fixed-strings word-regexp invert-match only-matching count
    files-with-matches files-without-match max-count context before-context after-context color
    with-filename no-filename no-messages quiet regexp"""
# Only these may be given. None runs a program, writes, follows links or carries a file's name.
_OPTIONS = {
    "cat": _options("AbEnsTv", "number"),
    "head": _options("cnqv", "bytes lines"),
    "tail": _options("cnqv", "bytes lines"),
    "wc": _options("clLmw", "bytes chars lines words"),
    "nl": _options("abtvw"),
    "pwd": _options("LP"),
    "ls": _options("aAdFghilnoprRsSt", "all almost-all color group-directories-first"),
    "grep": _options(
        "aABcCeEFhHiIlLmnoPqrsvwx",
        f"{_SEARCHING} recursive extended-regexp include exclude exclude-dir",
    ),
    "rg": _options(
        "aABcCeFgHiIlmMnNoPqsStTuUvwx",
        f"{_SEARCHING} files glob iglob type type-not hidden no-ignore no-ignore-vcs smart-case "
        "heading no-heading column max-columns max-depth multiline pcre2 sort stats json",
    ),
    "git": _options(
        "abcCdeilmMnopqrRstuUvwz",
        """short porcelain branch untracked-files ignored cached staged stat shortstat numstat
        summary name-only name-status patch no-patch unified word-diff check color no-color
        diff-filter find-renames ignore-all-space merge-base quiet exit-code no-ext-diff
        no-textconv oneline graph decorate no-decorate all max-count reverse first-parent merges
        no-merges follow author grep since until date others modified deleted exclude-standard
        abbrev-ref abbrev-commit show-toplevel show-prefix verify is-inside-work-tree git-dir""",
        # %G would run the program that checks signatures.
        r"--|-[SG]|-L[\d,+]*|--(?:format|pretty)(?:=(?!.*%[-+ ]?G).*)?",
    ),
    "find": re.compile("-(?:i?name|i?path|type|maxdepth|mindepth|not|a|o|prune|print)"),
    "sed": re.compile("-n"),
}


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
        if not _reads(program, words, at_top):
            return None
        places += words  # options too: after `--`, or on BSD after a file, they are files' names
        position = command.end()
    return places


def _reads(program: str, words: list[str], at_top: bool) -> bool:
    options = [word for word in words if word.startswith("-")]
    if program not in _OPTIONS or not all(map(_OPTIONS[program].fullmatch, options)):
        return False
    match program, words:
        case "sed", ["-n", lines, *_]:
            return bool(re.fullmatch(r"\d+(,(\d+|\$))?p", lines, re.ASCII))
        case "git", [verb, *_]:
            return at_top and verb in _GIT_VERBS
    return program not in ("sed", "git")
