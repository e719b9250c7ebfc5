"""Cursor's agent: the Agent Client Protocol, with its own requests for questions and plans."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from ...api import events
from ...api.events import Question
from ..codec import Invocation, Outcome, Runtime, Start, can, home_path
from . import tools
from .acp import AcpCodec, Request, outcome
from .dialogue import Json, Letter, request_and_part
from .json_rpc import message
from .permissions import plan_approval

_NOTIFICATIONS = ("cursor/update_todos", "cursor/task", "cursor/generate_image")


class CursorCodec(AcpCodec):
    login: ClassVar[str] = "Run agent login in a terminal, or set CURSOR_API_KEY."
    login_method: ClassVar[str | None] = "cursor_login"
    reads_agents_md: ClassVar[bool] = True

    choices: dict[str, dict[str, str]] = {}
    """For each open question, the id of each option by its label."""
    answers: dict[str, list[Json]] = {}
    """By request, which may hold several questions."""
    todos: dict[str, events.Todo] = {}

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        if question.id not in self.choices:
            plan = self.waiting[question.id].call is None
            leaves_planning = plan and text == "allow" and "mode" in self.options
            return [
                *([self._set("mode", "agent")] if leaves_planning else ()),
                *super().answer(question, text),
            ]
        request, ids = self.waiting.pop(question.id), self.choices.pop(question.id)
        key, question_id = request_and_part(question.id, [str(request.id)])
        labels = [text] if text in ids else [label.strip() for label in text.split(",")]
        if chosen := [ids[label] for label in labels if set(labels) <= ids.keys()]:
            self.answers.setdefault(key, []).append(
                {"questionId": question_id, "selectedOptionIds": chosen}
            )
        else:  # its reply has no place for words of one's own
            self.held.append(Letter("", f"My answer to “{question.text}”: {text}"))
        if any(other.id == request.id for other in self.waiting.values()):
            return ()
        answers = self.answers.pop(key, None)
        return [
            outcome(
                request.id, {"outcome": "answered", "answers": answers} if answers else request.deny
            )
        ]

    def _greet(self, start: Start) -> Iterator[Outcome]:
        self.wanted["mode"] = "plan" if self.level == "plan" else "agent"
        return super()._greet(start)

    def _notified(self, method: str, params: Json) -> Iterator[Outcome]:
        if method == "cursor/update_todos":
            given = {str(t["id"]): tools.todo(t["content"], t["status"]) for t in params["todos"]}
            self.todos = self.todos | given if params.get("merge") else given
            yield events.Todos(list(self.todos.values()))
        elif method not in _NOTIFICATIONS:
            yield from super()._notified(method, params)

    def _requested(self, request_id: Any, method: str, params: Json) -> Iterator[Outcome]:
        if method == "cursor/ask_question":
            yield from self._heard()
            for asked in params["questions"]:
                key = f"{request_id}#{asked['id']}"
                ids = {str(option["label"]): str(option["id"]) for option in asked["options"]}
                question = Question(
                    key, str(asked["prompt"]), list(ids), multiple=bool(asked.get("allowMultiple"))
                )
                self.choices[key] = ids
                self.waiting[key] = Request(request_id, {}, {"outcome": "skipped"})
                yield events.Asked(question)
        elif method == "cursor/create_plan":
            yield from self._heard()
            request = Request(request_id, {"outcome": "accepted"}, {"outcome": "rejected"})
            self.waiting[str(request_id)] = request
            yield events.Asked(plan_approval(str(request_id), params.get("plan", "")))
        elif method in _NOTIFICATIONS:
            yield message(id=request_id, result={})
            yield from self._notified(method, params)
        else:
            yield from super()._requested(request_id, method, params)


CURSOR = Runtime(
    "cursor",
    "Cursor",
    CursorCodec,
    lambda start: Invocation([start.program, *start.arguments, "acp"]),
    program="cursor-agent",
    other_names=("agent",),
    install="Install it as cursor.com/docs/cli describes.",
    can=can("messages images questions permissions resume model mcp"),
    login=CursorCodec.login,
    own_paths=lambda env: [
        home_path(env, ".cursor", "CURSOR_CONFIG_DIR"),
        home_path(env, ".config", "XDG_CONFIG_HOME") / "cursor",
    ],
    provider_keys=("CURSOR_API_KEY",),
    caveats={"ask": "Cursor asks before commands, but may edit files in the worktree unasked."},
)
