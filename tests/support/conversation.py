"""Talking to a real agent CLI through its codec alone."""

import os
import signal
import subprocess
from uuid import uuid4

import msgspec

from iwf.agents.codec import Start, Write
from iwf.agents.runtimes import RUNTIMES
from iwf.api.events import Asked, Text, TurnEnded
from iwf.api.task import Task


class Conversation:
    def __init__(self, name, env, repo, task, **given):
        runtime, pipe = RUNTIMES[name], subprocess.PIPE
        task = Task(id="t", title="", workspace="", base="", worktree=str(repo.path), **task)
        program = env.get(f"IWF_{name.upper()}_BIN", runtime.program)
        start = Start(task, program, "", repo.path, env=env, **given)
        call, self.codec = runtime.invocation(start), runtime.codec()
        self.process = subprocess.Popen(
            call.argv,
            cwd=repo.path,
            env=env | call.env,
            stdin=pipe,
            stdout=pipe,
            start_new_session=True,
        )
        self.seen = []
        self.lines = []
        """Each with the codec's state before it."""
        self._take(self.codec.begin(start))

    def send(self, text, images=()):
        return self.until_it_rests(self.codec.send(str(uuid4()), text, images))

    def answer(self, asked, text):
        return self.until_it_rests(self.codec.answer(asked.question, text))

    def until_it_rests(self, outcomes=()):
        """The question that it asks, or the end of its turn."""
        self.seen = []
        self._take(outcomes)
        while not (last := [o for o in self.seen if isinstance(o, Asked | TurnEnded)]):
            self.read()
        return last[0]

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.seen
        self.lines.append((msgspec.json.encode(self.codec), line))
        self._take(self.codec.decode(line))

    def text(self, kind=Text):
        return "".join(outcome.text for outcome in self.seen if isinstance(outcome, kind))

    def close(self):
        with self.process:
            os.killpg(self.process.pid, signal.SIGTERM)

    def _take(self, outcomes):
        for outcome in outcomes:
            self.seen.append(outcome)
            if isinstance(outcome, Write):
                self.process.stdin.write(outcome.data)
                self.process.stdin.flush()
