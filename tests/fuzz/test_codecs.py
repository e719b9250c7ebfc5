"""Whatever an agent prints, its transcript, its checkpoint and its task can be read again."""

import gzip
import json
from unittest.mock import MagicMock

import msgspec
import pytest

from iwf.agents import turns
from iwf.agents.lines import LineReader
from iwf.agents.runtimes import RUNTIMES
from iwf.api.events import Asked, BaseEvent, Event
from iwf.api.task import State, Task
from iwf.lifecycle.plan import Plan, Revision

from .mutation import damaged_text, damaged_value, fuzz
from .record import CORPUS

LINES = json.loads(gzip.decompress(CORPUS.read_bytes()))
LINES |= {"acp": LINES["gemini"], "gentle-shell": LINES["pi"]}
# What the scripted model cannot make the CLIs say.
LINES["claude"] += [
    (LINES["claude"][-1][0], line)
    for line in (
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 17e8}},
        {"type": "result", "is_error": True, "api_error_status": 429, "result": "Try again in 9s"},
    )
]


def stored_again(value, kind):
    again = msgspec.json.decode(msgspec.json.encode(value), type=kind)
    if again != value:
        raise AssertionError(f"It is read as {set(repr(again).split()) - set(repr(value).split())}")
    return again


@pytest.mark.parametrize("name", LINES)
def test_a_codec_survives_damaged_lines(name):
    kind = RUNTIMES[name].codec
    parts = [part for _, line in LINES[name] for part in line.values()]

    def make(chance):
        start = chance.randrange(len(LINES[name]))
        lines = []
        for _, line in LINES[name][start : start + 4] + chance.sample(LINES[name], 2):
            for _ in range(chance.choice([0, 1, 1, 2])):
                line = damaged_value(chance, line, parts)
            text = json.dumps(line)
            lines.append(damaged_text(chance, text) if chance.random() < 0.1 else text)
        return start, chance.choice(["allow", "deny: no"]), lines

    def check(case):
        start, answer, lines = case
        codec, turn = msgspec.convert(LINES[name][start][0], kind), turns.Turn(running=True)
        task = Task(id="t", title="", workspace="w", base="main", state=State.RUNNING, branch="b")
        change = Revision(Plan([task], 1), 0)
        change.session = MagicMock()
        for line in lines:
            outcomes = list(codec.decode(line.encode(errors="surrogatepass")))
            for question in [o.question for o in outcomes if isinstance(o, Asked)]:
                outcomes += codec.answer(question, answer)
            stored_again([o for o in outcomes if isinstance(o, BaseEvent)], list[Event])
            for outcome in outcomes:
                turn.apply(change, "t", outcome)
            task = stored_again(change["t"], Task)
            assert min(task.cost_usd or 0, task.input_tokens, task.output_tokens) >= 0
            assert max(task.input_tokens, task.output_tokens, task.resumes_at or 0) < 2**53
            codec, turn = stored_again(codec, kind), stored_again(turn, turns.Turn)
        list(codec.send("id", "Go on")), list(codec.interrupt())

    fuzz(make, check, 400)


def test_lines_come_out_whole_however_the_output_arrives():
    def make(chance):
        data = damaged_text(chance, "one\ntwo\r\n\nthree").encode()
        return data, sorted(chance.choices(range(len(data) + 1), k=5))

    def check(case):
        data, arrivals = case
        written, lines = b"", []
        reader = LineReader(lambda offset, size: written[offset : offset + size], 0)
        for size in (*arrivals, len(data)):
            written = data[:size]
            lines += reader.take(final=False)
        lines += reader.take(final=True)
        assert lines == (data.removesuffix(b"\n").split(b"\n") if data else [])

    fuzz(make, check, 300)
