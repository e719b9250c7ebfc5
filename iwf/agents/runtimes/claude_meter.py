"""Counting Claude Code's tokens, money and context."""

from collections.abc import Iterator

from msgspec import Struct

from ...api.events import Context, Usage
from ..codec import Outcome, Spending
from .dialogue import Json


class Meter(Struct):
    call: Usage | None = None
    """The main conversation's latest model call."""
    window: int | None = None
    counted: dict[str, str] = {}
    """Each sub-agent's latest message, which comes again with every block."""

    def call_began(self, message: Json) -> None:
        self.call = _usage(message)

    def call_ended(self, usage: Json) -> Iterator[Outcome]:
        if call := self.call:
            call.output_tokens = int(usage.get("output_tokens") or 0)
            yield Spending(call)
            yield Context(call.input_tokens + call.output_tokens, self.window)

    def subagent_spoke(self, parent: str, message: Json) -> Iterator[Outcome]:
        if self.counted.get(parent) != (message_id := str(message.get("id"))):
            self.counted[parent] = message_id
            yield Spending(_usage(message))

    def turn_ended(self, result: Json) -> Iterator[Outcome]:
        self.counted.clear()
        # The running totals are lost when the process is killed, so only the increments count.
        for model, spent in (result.get("model_usage_since_last_result") or {}).items():
            fresh, written, cached, stored = (
                int(spent.get(f"{kind}Tokens", 0))
                for kind in ("input", "output", "cacheReadInput", "cacheCreationInput")
            )
            cost = float(spent["costUSD"]) if "costUSD" in spent else None
            yield Usage(cost, fresh + cached + stored, written, cached, stored, model)
        for model, totals in (result.get("modelUsage") or {}).items():
            call, window = self.call, int(totals.get("contextWindow") or 0)
            if call and model.partition("[")[0] == call.model and window not in (0, self.window):
                self.window = window
                yield Context(call.input_tokens + call.output_tokens, window)


def _usage(message: Json) -> Usage:
    usage = message.get("usage") or {}
    fresh, written, cached, stored = (
        int(usage.get(f"{kind}_tokens") or 0)
        for kind in ("input", "output", "cache_read_input", "cache_creation_input")
    )
    return Usage(None, fresh + cached + stored, written, cached, stored, str(message.get("model")))
