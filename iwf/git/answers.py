"""Asking git only once about objects that are named by their ids, and so can never change."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine, Sized
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from .repository import Repository

Answer = TypeVar("Answer", bound=Sized)
Key = tuple[Path, str, str]
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_ANSWERS, _MOST_ITEMS = 64, 10_000


def remembered(
    ask: Callable[[Repository, str, str], Coroutine[Any, Any, Answer]],
) -> Callable[[Repository, str, str], Awaitable[Answer]]:
    """The diff, the risk and the radar ask at the same moment. They must not change the answer."""
    answers: dict[Key, asyncio.Task[Answer]] = {}

    def tidy(_: object) -> None:
        held = 0
        for age, (key, answer) in enumerate(reversed(list(answers.items()))):
            if answer.done():
                failed = answer.cancelled() or answer.exception()
                held += 0 if failed else len(answer.result())
                if failed or age >= _MOST_ANSWERS or (age and held > _MOST_ITEMS):
                    del answers[key]

    @wraps(ask)
    async def ask_once(repository: Repository, old: str, new: str) -> Answer:
        if not (_OBJECT_ID.fullmatch(old) and _OBJECT_ID.fullmatch(new)):
            return await ask(repository, old, new)
        if not (answer := answers.pop(key := (repository.path, old, new), None)):
            answer = asyncio.create_task(ask(repository, old, new))
            answer.add_done_callback(tidy)
        answers[key] = answer
        return await asyncio.shield(answer)

    return ask_once
