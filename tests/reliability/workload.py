"""A seeded user who keeps tasks, workflows, teams and merges going, and notes what iwf promised."""

import shlex
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

from iwf.api.task import State
from iwf.errors import Refusal
from tests.support import teams, workflows
from tests.support.repo import Repo

AGENT = str(Path(__file__).with_name("agent.sh"))
MOST_OPEN = 5
CLOSED = ("merged", "done", "discarded")
STUCK = ("failed", "interrupted", "rate_limited")
ROLES = {
    "planner": teams.handoff("builder"),
    "builder": teams.handoff("reviewer"),
    "reviewer": teams.once(teams.handoff("builder", "failed"), teams.handoff("tester")),
    "tester": teams.handoff("deployer"),
    "deployer": teams.handoff("human"),
}
ROUTE = ["planner", "builder", "reviewer", "builder", "reviewer", "tester", "gate", "deployer"]
OWN_FILES = {"notes.txt": "Not committed.\n", "local.env": "Ignored.\n"}


def environment(folder):
    """For the server: its `claude` is the cheap agent, which reports to a folder."""
    (witness := Path(folder, "witness")).mkdir(parents=True, exist_ok=True)
    return {"WITNESS": str(witness), "IWF_CLAUDE_BIN": AGENT}


def _group(task):
    return task.run or task.spec


class Workload:
    """Each step decides from what the server says, so any request may be cut off."""

    def __init__(self, iwf, chance, place=None, keeps_all=False, with_teams=True, trouble=False):
        """With `keeps_all`, nothing is squashed or left discarded, so every commit lands.

        With `trouble`, tasks may fail for causes outside iwf, and are then taken up again.
        """
        self.iwf, self.chance, self.keeps_all = iwf, chance, keeps_all
        self.with_teams, self.trouble = with_teams and not trouble, trouble
        self.witness = Path(iwf.env["WITNESS"])
        files = {"shared": "nobody\n", ".gitignore": "local.env\n"}
        files |= (
            {".claude/project-config.yaml": f"agents:\n  count: {len(ROLES)}\n"}
            if self.with_teams
            else {}
        )
        self.repo = Repo.create(place or iwf.folder / "my shop", files)
        self.repo.write(OWN_FILES)
        # Now and then git outlives the server that started it.
        for hook in ("pre-commit", "pre-merge-commit", "post-merge"):
            self.repo.hook(hook, "case $$ in *7) sleep 0.6 ;; esac")
        self.config = self.repo.read(".git/config")
        self.workspace, self.open = None, []
        self.runner = None
        """If there is one, it gets some of the tasks and steps."""
        self.acknowledged = set()
        """The ids of tasks, runs and specs that the server has said it has."""
        self.must_hear = set()
        """The messages that it has accepted, as (task, job)."""
        self.restarts = Counter()
        """How often each task may have been asked to start its agent again."""
        self.done = Counter()
        self._jobs = count(1)
        self._number = 0

    def step(self, adding=True, patience=0.5):
        """Do one thing, or else wait for a change. Returns whether anything is still open."""
        client = self.iwf.client
        self._number = client.changes.read(after=self._number, task="none").number
        tasks = client.task.list(workspace=self.workspace, state=self._open_states())
        runs = client.run.list(workspace=self.workspace, state=["running", "waiting"], brief=True)
        stuck = [(task.id, task.state, task.error) for task in tasks if task.state in STUCK]
        assert self.trouble or not stuck, f"A task broke off: {stuck}"
        self.open = tasks
        moves = [move for task in tasks for move in self._moves(task, adding)]
        if adding and len(tasks) < MOST_OPEN:
            moves += [self._add_task, self._add_task, self._add_talker, self._add_run]
            if self.with_teams and not any(task.spec for task in tasks):
                moves.append(self._add_spec)
        if moves:
            self._make(self.chance.choice(moves))
        else:
            client.changes.read(after=self._number, wait=patience)
        return bool(tasks or runs)

    def set_up(self):
        client = self.iwf.client
        self.workspace = client.workspace.add(self.repo.path, check="test -s shared").name
        if self.with_teams:
            client.team.init(workspace=self.workspace, commit=True)
            for role, line in ROLES.items():
                client.agent.add(f"cheap {role}", command=f"{shlex.quote(AGENT)}; {line}")
            client.team.set(
                workspace=self.workspace, agent={role: f"cheap {role}" for role in ROLES}
            )
        return self

    def commit_as_the_user(self):
        name = f"mine/{next(self._jobs)}"
        self.repo.write({name: name})
        self.repo.git("add", name)
        self.repo.git("commit", "-q", "--no-verify", "-m", f"Write {name}")

    def _make(self, move):
        try:
            move()
        except Refusal as refusal:
            # The task may have moved on since it was listed.
            if refusal.status != 409 or not refusal.cause.startswith(("Cannot ", "Task ")):
                raise

    def _open_states(self):
        return [s for s in State if s not in CLOSED] + ["discarded"] * self.keeps_all

    def _moves(self, task, adding):
        verbs, client, chance = self.iwf.task, self.iwf.client, self.chance

        def counted(verb, action, *args, **options):
            def move():
                self.restarts[task.id] += verb == "resume"
                action(*args, **options)
                self.done[verb] += 1

            return move

        if task.state in STUCK:
            yield counted("resume", verbs.resume, task.id)
        if task.step:
            assert task.step != "halt", f"A spec has halted: {task.question}"
            if task.step == "gate":
                yield counted("approve", client.spec.approve, task.spec, task=task.id)
            elif task.state == "waiting" and not task.runtime:
                yield counted("approve", client.run.approve, task.run, step=task.step)
            return
        has_followers = any(task.id in other.after for other in self.open)
        match task.state:
            case "waiting":
                yield counted("answer", verbs.answer, task.id, "allow")
            case "running" if adding and task.runtime == "claude" and "ask" not in task.title:
                if chance.random() < 0.1:
                    yield lambda: self._send(task)
            case "idle":
                sends = adding and chance.random() < 0.4
                yield (
                    (lambda: self._send(task))
                    if sends
                    else counted("finish", verbs.finish, task.id)
                )
            case "awaiting_review" if chance.random() < 0.1 and not (_group(task) or has_followers):
                yield counted("discard", verbs.discard, task.id)
                if not self.keeps_all:
                    yield lambda: (verbs.discard(task.id), verbs.restore(task.id))
            case "awaiting_review":
                squash = not self.keeps_all and chance.random() < 0.3
                yield counted("merge", client.queue.add, [task.id], squash=squash, wait=False)
            case "conflict":
                yield counted("resume", verbs.resume, task.id)
            case "discarded":
                yield counted("restore", verbs.restore, task.id)

    def _job(self, *flavours):
        return "-".join(
            [str(next(self._jobs)), *(f for f in flavours if self.chance.random() < 0.2)]
        )

    def _place(self):
        return {"runner": self.runner.name} if self.runner and self.chance.random() < 0.3 else {}

    def _add(self, job, **options):
        options |= self._place()
        task = self.iwf.task.add(f"job:{job};", workspace=self.workspace, **options)
        self.acknowledged.add(task.id)
        self.done["task"] += 1
        return task

    def _add_task(self):
        # One in review may be on its way to being discarded.
        earlier = [task.id for task in self.open if task.state == "running" and not _group(task)]
        after = earlier[:1] if self.chance.random() < 0.3 else []
        self._add(self._job("shared", "chatty"), command=AGENT, start=not after, after=after)

    def _add_talker(self):
        job = self._job("ask", "ask", "chatty")
        self.must_hear.add((self._add(job, runtime="claude", start=True).id, job))

    def _send(self, task):
        job = self._job("chatty")
        self.iwf.task.send(task.id, f"job:{job};")
        self.must_hear.add((task.id, job))
        self.done["message"] += 1

    def _add_run(self):
        def step(key, *after):
            return workflows.step(key, f"job:{self._job('chatty')};", *after, **self._place())

        shapes = [
            [step("a"), step("b", "a")],
            [step("a"), step("b"), step("c", "a", "b")],
            [step("a"), workflows.approval("ok", "a"), step("b", "ok")],
        ]
        agents = [workflows.SHELL | {"command": AGENT}]
        run = workflows.start(
            self.iwf,
            self.repo,
            *self.chance.choice(shapes),
            agents=agents,
            name=f"Flow {self._job()}",
        )
        self.acknowledged.add(run.id)
        self.done["run"] += 1

    def _add_spec(self):
        spec = self.iwf.client.spec.start(f"A-{self._job()}", workspace=self.workspace)
        self.acknowledged.add(spec.key)
        self.done["spec"] += 1

    def starts_allowed(self, task):
        return 1 + self.restarts[task["id"]]

    def landing_state(self, task, tasks):
        """The state of the task through which this one's files reach the base."""
        if not task["step"]:
            return task["state"]
        group = task["run"], task["spec"]
        results = (t for t in tasks.values() if (t["run"], t["spec"]) == group and not t["step"])
        return next((result["state"] for result in results), None)

    def files_of(self, task_id):
        jobs = self.notes(task_id)["did"]
        return {f"work/{task_id}.{job}.{kind}" for job in jobs for kind in ("committed", "loose")}

    def notes(self, task_id):
        """What the task's agents noted, by kind."""
        notes = {kind: [] for kind in ("start", "heard", "said", "commit", "did", "fault")}
        with suppress(FileNotFoundError):
            for line in (self.witness / task_id).read_text().splitlines():
                kind, _, rest = line.partition(" ")
                notes[kind].append(rest)
        return notes
