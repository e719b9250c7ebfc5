"""The write guard: what may not be written, judged from a file's text before and after."""

import re
from collections import Counter
from collections.abc import Iterator

from ..project.config import ProjectConfig

SCHEMA_AGENT = "schema-guardian"
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$", re.IGNORECASE)
_TYPESCRIPT = re.compile(r"(?<!\.d)\.[cm]?tsx?$", re.IGNORECASE)
_TOOL_SETTINGS = re.compile(r"\.config\.\w+$")
# Strings are matched too, so that the // of an address or the /* of a glob starts no comment.
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?)|//[^\n]*|/\*.*?(?:\*/|\Z)""",
    re.DOTALL,
)
_BUILTIN = re.compile(
    r"""\b(?:from|import|require)\s*+\(?\s*+["'`](?:node:)?(fs|path|os|child_process)(?:/\w+)?["'`]"""
)
_PROCESS_ENV = re.compile(r"""\bprocess\s*+(?:\??\.\s*+env\b|\[["']env["']\])""")
_INLINE_TYPE = re.compile(
    r"^[ \t]*+(?:(?:export|default|declare) )*+"
    r"(?:interface (\w+)|type (\w+)(?:<[^\n]{0,200}>)?\s*+=\s*+\{)",
    re.MULTILINE,
)


def reads_text(config: ProjectConfig, path: str) -> bool:
    """Whether `text_denials` could find anything in this file."""
    ruled = config.schema.enabled or _is_workers(config)
    exempt = config.schema.generates(path) or config.schema.defines(path)
    script = _SCRIPT.search(path) and not _TOOL_SETTINGS.search(path)
    return ruled and bool(script) and config.is_source(path) and not exempt


def path_denial(config: ProjectConfig, path: str, may_change_schema: bool) -> str | None:
    if config.schema.generates(path):
        return f"{path} is generated. Change the schema instead, and it is generated again."
    if config.schema.defines(path) and not may_change_schema:
        return f"{path} is part of the schema. Have the {SCHEMA_AGENT} sub-agent change it."
    return None


def text_denials(config: ProjectConfig, path: str, before: str, after: str) -> list[str]:
    """Only what the change brings in counts, so that an old file can still be edited."""
    return platform_denials(config, path, before, after) + type_denials(config, path, before, after)


def platform_denials(config: ProjectConfig, path: str, before: str, after: str) -> list[str]:
    if not (_is_workers(config) and reads_text(config, path)):
        return []
    added = Counter(_node_uses(_code(after))) - Counter(_node_uses(_code(before)))
    return [f"{path} {use}" for use in added]


def type_denials(config: ProjectConfig, path: str, before: str, after: str) -> list[str]:
    if not (config.schema.enabled and reads_text(config, path) and _TYPESCRIPT.search(path)):
        return []
    return [
        f"{path} declares the type {name} inline. Define it in the schema, and import it."
        for name in sorted(_types(after) - _types(before))
    ]


def _is_workers(config: ProjectConfig) -> bool:
    return "workers" in config.stack.runtime


def _code(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text.removeprefix("\ufeff"))


def _node_uses(code: str) -> Iterator[str]:
    for module in _BUILTIN.findall(code):
        yield f"imports Node's {module}, which Workers lack. Use a Web API or a binding."
    for _ in _PROCESS_ENV.findall(code):
        yield "reads process.env, which Workers lack. Use the handler's env."


def _types(text: str) -> set[str]:
    return {interface or alias for interface, alias in _INLINE_TYPE.findall(_code(text))}
