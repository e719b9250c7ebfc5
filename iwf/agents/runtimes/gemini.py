"""Gemini CLI, over the Agent Client Protocol."""

from collections.abc import Iterator
from typing import ClassVar

from ...api.events import ToolCall, Usage
from ...api.runtime import Model
from ..codec import Invocation, Outcome, Runtime, Spending, Start, can, home_path
from .acp import AcpCodec
from .dialogue import Json


def _invocation(start: Start) -> Invocation:
    mode = "yolo" if start.never_asks else "default"
    # Each worktree is a new folder, whose GEMINI.md and settings it would skip without a word.
    flags = ["--acp", "--skip-trust", f"--approval-mode={mode}"]
    flags += [f"--include-directories={folder}" for folder in start.readable]
    return Invocation([start.program, *flags, *start.arguments])


class GeminiCodec(AcpCodec):
    login: ClassVar[str] = "Run gemini in a terminal and log in, or set GEMINI_API_KEY."

    routed_to: str | None = None
    """The model that `auto` last stood for. Until then, the first that it could stand for."""

    def _note_options(self, result: Json) -> list[Model]:
        models = super()._note_options(result)
        named = (str(m.id) for m in models if not str(m.id).startswith("auto"))
        self.routed_to = self.routed_to or next(named, None)
        return models

    def _words(self, content: Json) -> str:
        return super()._words(content).removeprefix("****\n")  # the title of a thought without one

    def _usage(self, update: Json) -> Iterator[Outcome]:
        yield from super()._usage(update)
        if self.running:  # it comes after each model call, which read the whole context
            yield Spending(Usage(None, int(update["used"]), model=self._priced(self.model)))

    def _tokens(self, result: Json) -> Iterator[Outcome]:
        shares = ((result.get("_meta") or {}).get("quota") or {}).get("model_usage") or ()
        named = [str(share["model"]) for share in shares if not share["model"].startswith("auto")]
        self.routed_to = named[-1] if named else self.routed_to
        for usage in super()._tokens(result):
            if isinstance(usage, Usage):
                usage.model = self._priced(self.model)
            yield usage

    def _priced(self, model: str | None) -> str | None:
        return self.routed_to if (model or "auto").startswith("auto") else model

    def _is_own_tool(self, call: ToolCall) -> bool:
        endings = tuple(f" ({name} MCP Server)" for name in self.own_servers)
        return call.kind == "other" and call.name.endswith(endings)


GEMINI = Runtime(
    "gemini",
    "Gemini CLI",
    GeminiCodec,
    _invocation,
    program="gemini",
    install="Install it with: npm install -g @google/gemini-cli.",
    can=can("messages images permissions resume model tokens context mcp"),
    login=GeminiCodec.login,
    own_paths=lambda env: [home_path(env, "", "GEMINI_CLI_HOME") / ".gemini"],
    provider_keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
)
