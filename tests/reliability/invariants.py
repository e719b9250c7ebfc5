"""What must hold whenever the server has died. It is read from the disk, with no server's help."""

import json
import re
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from iwf.agents.transcript import Transcript
from iwf.api.events import Output, Text
from tests.support.repo import Repo

from .workload import CLOSED, OWN_FILES, ROUTE

PATIENCE_SECONDS = 20


class Invariants:
    def __init__(self, work, patience=PATIENCE_SECONDS):
        self.work, self.repo, self.home = work, work.repo, work.iwf.home
        self.tasks, self.runs, self.specs, self.handoffs, self.format = {}, set(), {}, [], None
        self._patience = patience
        self._tip = self.repo.tip("main")
        self._verified = set()

    def check(self, at_rest=False):
        self._read_database()
        work = self.work
        lost = work.acknowledged - self.tasks.keys() - self.runs - self.specs.keys()
        assert not lost, f"Tasks, runs or specs were lost: {lost}"
        for key, spec in self.specs.items():
            self._each_turn_came_once(key, spec, at_rest)
        commits = []
        for task in self.tasks.values():
            notes = work.notes(task["id"])
            commits += notes["commit"]
            # An agent that cannot write fails by itself, and what it printed never existed.
            if task["id"] not in self._verified and not work.trouble:
                self._agents_ran_once(task, notes, at_rest)
                self._events_came_once(task, notes)
                if task["state"] in ("merged", "done"):
                    self._verified.add(task["id"])
        self._lasting(self._no_commit_is_lost, commits, at_rest)
        self._lasting(self._the_base_is_whole)
        self._lasting(self._the_checkout_is_intact)
        self._lasting(self.repo.git, "fsck", "--strict", "--no-dangling")
        if at_rest:
            self._nothing_is_left_over()

    def _lasting(self, check, *args):
        """Agents and git outlive the server, so only a fault that stays is one."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return check(*args)
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def _read_database(self):
        """From a copy, so that recovering from the crash is left to the next server."""
        copy = self.home.with_name("copy")
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for path in self.home.glob("iwf.db*"):
            shutil.copy(path, copy)
        for path in (*self.home.glob("backups/*.db"), copy / "iwf.db"):
            with closing(sqlite3.connect(path)) as database:
                ask = database.execute
                assert ask("PRAGMA integrity_check").fetchall() == [("ok",)], f"{path} is damaged"
                assert ask("SELECT * FROM sqlite_master").fetchall(), f"{path} is empty"
                assert not ask("PRAGMA foreign_key_check").fetchall(), f"{path} has loose rows"
                (self.format,) = ask("SELECT * FROM alembic_version").fetchone()
                own = [self.work.workspace]
                documents = ask("SELECT document FROM task WHERE workspace = ?", own)
                self.tasks = {t["id"]: t for t in (json.loads(text) for (text,) in documents)}
                self.runs = {run for (run,) in ask("SELECT id FROM run")}
                if self.work.workspace and path.parent == copy:
                    self.specs = {
                        k: json.loads(d) for k, d in ask("SELECT key, document FROM spec")
                    }
                    handoffs = ask("SELECT document FROM handoff ORDER BY number")
                    self.handoffs = [json.loads(text) for (text,) in handoffs]

    def _each_turn_came_once(self, key, spec, at_rest):
        turns = spec["turns"]
        route = [turn["role"] if turn["kind"] == "turn" else turn["kind"] for turn in turns]
        assert route == (ROUTE if at_rest else ROUTE[: len(route)]), f"{key} took the route {route}"
        assert not any(turn["setbacks"] for turn in turns), f"{key} was set back: {turns}"
        ended = [turn["task"] for turn in turns if turn["kind"] == "turn" and turn["ended_at"]]
        handed = [(h["sequence"], h["task"]) for h in self.handoffs if h["spec_key"] == key]
        assert handed == list(enumerate(ended, 1)), f"{key} has the handoffs {handed} for {ended}"
        own = {t["id"] for t in self.tasks.values() if t["spec"] == key and t["step"]}
        assert own == {turn["task"] for turn in turns}, f"{key} has tasks that are no turn of it"

    def _agents_ran_once(self, task, notes, at_rest):
        key, allowed = task["id"], self.work.starts_allowed(task)
        assert not notes["fault"], f"Task {key}: {notes['fault']}"
        assert len(notes["start"]) <= allowed, f"The agent of {key} was started twice: {notes}"
        twice = [
            job
            for job, times in Counter(notes["heard"]).items()
            if times > 1 + self.work.restarts[key]
        ]
        assert not twice, f"The agent of {key} got a message twice: {twice}"
        if at_rest:
            unheard = {job for k, job in self.work.must_hear if k == key} - set(notes["heard"])
            assert not unheard, f"The agent of {key} never got {unheard}"

    def _events_came_once(self, task, notes):
        transcript, events = Transcript(self.home / "transcripts" / task["id"]), []
        while page := transcript.read(len(events), transcript.count)[1]:
            events += page
        shown = [event.text for event in events if isinstance(event, Output | Text)]
        ended = task["state"] in (*CLOSED, "idle", "awaiting_review", "merging")
        said = notes["said"] if ended else notes["said"][: len(shown)]
        assert shown == said, (
            f"Events of {task['id']} were lost or doubled: {len(shown)} for {len(said)}, "
            f"first {next((p for p in zip(shown, said, strict=False) if p[0] != p[1]), None)}"
        )

    def _no_commit_is_lost(self, commits, at_rest):
        runner = None if at_rest else self.work.runner  # which keeps what it has yet to send
        lost = set(commits)
        for place in (*map(Repo, runner.data.glob("clones/*") if runner else ()), self.repo):
            lost -= set(place.git("rev-list", "--all").split())
        assert not lost, f"Commits were lost: {lost}"

    def _the_base_is_whole(self):
        tip = self.repo.tip("main")
        assert self._tip in self.repo.git("rev-list", "--first-parent", tip), "The base went back"
        on_base = set(self.repo.git("ls-tree", "-r", "--name-only", tip).splitlines())
        assert "<<<<" not in self.repo.git("show", f"{tip}:shared"), "The base has conflict markers"
        owners = {name.removeprefix("work/").partition(".")[0] for name in on_base}
        for task in self.tasks.values():
            landing = self.work.landing_state(task, self.tasks)
            if task["id"] in owners:
                assert landing in ("merging", "merged"), f"{task['id']} is on the base, unmerged"
            if task["id"] in owners or landing == "merged":
                lacking = self.work.files_of(task["id"]) - on_base
                assert not lacking, f"The base is half merged, and lacks {lacking}"
        subjects = self.repo.git("log", "--first-parent", "--format=%s", tip).splitlines()
        twice = [text for text, times in Counter(subjects).items() if times > 1]
        assert not twice, f"Merged twice: {twice}"
        self._tip = tip

    def _the_checkout_is_intact(self):
        repo = self.repo
        status = repo.git(
            "--no-optional-locks", "status", "--porcelain", "--ignored=matching", "--branch"
        )
        status = re.sub(
            r"\n!! .*\.(directives/|audit/|ops-actions\.json)", "", status
        )  # the team's
        assert status == "## main\n?? notes.txt\n!! local.env", f"The checkout changed:\n{status}"
        assert {name: repo.read(name) for name in OWN_FILES} == OWN_FILES, "Its own files changed"
        assert repo.read(".git/config") == self.work.config, "Its settings changed"
        left = [*repo.path.glob(".git/*.lock"), *repo.path.glob(".git/MERGE_HEAD")]
        assert not left, f"The checkout is left with {left}"

    def _nothing_is_left_over(self):
        assert self.repo.branches() == ["main"], f"Branches are left: {self.repo.branches()}"
        folders = {path.name for path in self.home.glob(f"worktrees/{self.work.workspace}/*")}
        listed = self.repo.git("worktree", "list", "--porcelain").splitlines()
        folders |= {Path(line).name for line in listed[1:] if line.startswith("worktree ")}
        others = {name.removesuffix(".partial") for name in folders} - {"_merge"}
        assert len(others) <= 1, f"More worktrees than the spare are left: {others}"
        for task in self.tasks.values():
            assert not task["error"], f"Task {task['id']} ended with: {task['error']}"
            if task["state"] == "discarded":
                kept = self.repo.git("ls-tree", "-r", "--name-only", task["head"] or "main")
                lacking = self.work.files_of(task["id"]) - set(kept.splitlines())
                assert not lacking, f"A discard has lost {lacking}"
