"""JSON-RPC over lines, as Codex and the Agent Client Protocol use it."""

from collections.abc import Iterable
from typing import Any

from ..codec import Outcome, Write
from .dialogue import Dialogue, Json


class JsonRpc(Dialogue):
    calls: int = 0

    def _translate(self, line: Json) -> Iterable[Outcome]:
        if "method" not in line:
            # A call's id names its method, so nothing has to be remembered about it.
            method = line["id"].rpartition("#")[0]
            if "error" in line:
                return self._refused(method, line["error"])
            return self._replied(method, line["result"] or {})
        if "id" in line:
            return self._requested(line["id"], line["method"], line.get("params") or {})
        return self._notified(line["method"], line.get("params") or {})

    def _replied(self, method: str, result: Json) -> Iterable[Outcome]:
        raise NotImplementedError

    def _refused(self, method: str, error: Json) -> Iterable[Outcome]:
        raise NotImplementedError

    def _notified(self, method: str, params: Json) -> Iterable[Outcome]:
        raise NotImplementedError

    def _requested(self, request_id: Any, method: str, params: Json) -> Iterable[Outcome]:
        error = {"code": -32601, "message": "Method not found"}
        return (message(id=request_id, error=error),)

    def _call(self, method: str, **params: Any) -> Write:
        self.calls += 1
        given = {name: value for name, value in params.items() if value is not None}
        return message(id=f"{method}#{self.calls}", method=method, params=given)


def message(**members: Any) -> Write:
    return Write.line({"jsonrpc": "2.0", **members})
