"""Any shell line as an agent: the prompt on standard input, the output as the transcript."""

import re

from ...api.events import TurnEnded
from ...errors import invalid
from ..codec import Codec, Invocation, Runtime, Start

_MAX_VARIABLE_BYTES = 100_000
OUTPUT_FILE = "IWF_OUTPUT_FILE"
_VARIABLES = {
    "prompt": "IWF_PROMPT",
    "promptFile": "IWF_PROMPT_FILE",
    "model": "IWF_MODEL",
    "effort": "IWF_EFFORT",
    "workDir": "IWF_WORK_DIR",
    "outputFile": OUTPUT_FILE,
}
_TOKEN = re.compile(r"\{\{\s*(" + "|".join(_VARIABLES) + r")\s*\}\}|\\[\\\"$]|\\?'|\"|\$\(|[()]")


def with_variables(line: str) -> tuple[str, set[str]]:
    """Replace each placeholder by a variable that is quoted, whatever quotes it stands in."""
    used: set[str] = set()
    within = [""]

    def visit(match: re.Match[str]) -> str:
        token, context = match[0], within[-1]
        if name := match[1]:
            used.add(name)
            variable = f"${{{_VARIABLES[name]}}}"
            return {'"': variable, "'": f"'\"{variable}\"'"}.get(context, f'"{variable}"')
        if context == "'":
            if token.endswith("'"):
                within.pop()
        elif token == context or (token == ")" and context == "("):
            within.pop()
        elif token == "$(" or (context != '"' and token in "'\"("):
            within.append(token[-1])
        return token

    return _TOKEN.sub(visit, line), used


def _invocation(start: Start) -> Invocation:
    task = start.task
    line, used = with_variables(task.command or "")
    if "prompt" in used and (
        len(start.prompt.encode()) > _MAX_VARIABLE_BYTES or "\0" in start.prompt
    ):
        raise invalid(
            "The prompt is too long, or too odd, for {{prompt}}.",
            "Use {{promptFile}} or standard input.",
        )
    values = {
        "prompt": start.prompt,
        "promptFile": str(start.stdin_path),
        "model": task.model,
        "effort": task.effort,
        "workDir": start.cwd,
        "outputFile": str(start.stdin_path.with_name("output")),
    }
    env = {_VARIABLES[name]: values[name] or "" for name in used}
    return Invocation([start.program, "-c", line], env, start.prompt.encode())


class CommandCodec(Codec):
    def exited(self, status: int) -> TurnEnded | None:
        return TurnEnded("completed") if status == 0 else None


COMMAND = Runtime(
    "command",
    "Shell command",
    CommandCodec,
    _invocation,
    program="/bin/sh",
    can=frozenset({"command"}),
    caveats=dict.fromkeys(
        ("plan", "ask", "edits"), "A command cannot ask: it does all that its line says."
    ),
)
