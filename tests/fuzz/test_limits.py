"""Each stated limit gives its refusal, in a server with little memory and little time to spend."""

import base64
import json
import sys

import psutil
import pytest

from iwf.errors import Refusal
from iwf.runners import protocol
from tests.support import teams, workflows
from tests.support.instance import Instance
from tests.support.repo import Repo
from tests.support.runners import nats_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
MB = 1_000_000
MEMORY_MB, CPU_SECONDS = 600, 5
ALIASES = "name: x\na0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(15)
)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    iwf = Instance(folder, IWF_NATS_BIN=nats_server()).start()
    iwf.runner_token = iwf.client.runner.add("far").token
    iwf.repo = Repo.create(folder / "shop")
    iwf.ready = iwf.reviewed(iwf.repo, f"yes | head -c {21 * MB} > large")
    iwf.itself = psutil.Process(iwf.process.pid)
    cap = iwf.itself.memory_info().data + MEMORY_MB * MB
    iwf.itself.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    yield iwf
    iwf.close()
    assert "Traceback" not in iwf.log, iwf.log


def add(iwf, prompt="x", **options):
    return iwf.add(iwf.repo, prompt, start=False, **{"command": "true"} | options)


def post(iwf, path, content):
    reply = iwf.http("POST", f"/api/{path}", content=content)
    raise Refusal(**reply.json()["error"], status=reply.status_code)


def run_text(iwf, text):
    iwf.client.workflow.run(text=text, agree="yes", workspace=iwf.repo.path)


def failed_run(iwf, *steps):
    run = workflows.rest(iwf, workflows.start(iwf, iwf.repo, *steps), "failed")
    raise Refusal(run.error)


def upload(iwf, size):
    post(
        iwf,
        "attachments",
        json.dumps({"name": "a", "data": base64.b64encode(bytes(size)).decode()}),
    )


def with_attachments(iwf, count):
    (file := iwf.folder / "note").write_text("x")
    add(iwf, attach=[file] * count)


def with_configuration(iwf, text):
    repo = Repo.create(iwf.folder / f"project{len(text)}", {".claude/project-config.yaml": text})
    iwf.client.team.init(workspace=repo.path)


def open_large_file(iwf):
    (file,) = iwf.task.diff(iwf.ready.id).files
    iwf.task.hunks(iwf.ready.id, "large", new_blob=file.new_blob)


def failed_task(iwf, prompt, command):
    raise Refusal(iwf.wait(iwf.add(iwf.repo, prompt, command=command), "failed").error)


def as_a_runner(iwf, method, path, megabytes):
    headers = {
        "Authorization": f"Bearer {iwf.runner_token}",
        "Content-Length": str(megabytes * MB),
        protocol.VERSION_HEADER: protocol.VERSION,
    }
    chunks = (bytes(MB) for _ in range(megabytes))
    reply = iwf.http(method, f"/runners/{path}", headers=headers, content=chunks)
    raise Refusal(**reply.json()["error"], status=reply.status_code)


def hand_off(iwf, text):
    repo = Repo.create(iwf.folder / "handing")
    (file := iwf.folder / "handoff").write_text(text)
    line = f"iwf handoff submit - < {file} 2> {file}.said; {teams.handoff('builder')}"
    teams.team(iwf, repo, planner=line)
    teams.run(iwf, repo)
    raise Refusal(file.with_suffix(".said").read_text())


step = workflows.step
CASES = {
    "prompt": ("16 MB", lambda iwf: add(iwf, "x" * (16 * MB + 1))),
    "message": ("16 MB", lambda iwf: iwf.task.send(iwf.ready.id, "é" * 9 * MB)),
    "request": ("64 MB", lambda iwf: add(iwf, "x" * 65 * MB)),
    "nested request": ("not a JSON object", lambda iwf: post(iwf, "tasks", '{"a":' + "[" * 9 * MB)),
    "title": ("500", lambda iwf: add(iwf, title="x" * 9 * MB)),
    "command": ("100,000 bytes", lambda iwf: add(iwf, command="x" * 100_001)),
    "attempts": ("at most 16", lambda iwf: add(iwf, attempts=2**40)),
    "attachment": ("25 MB", lambda iwf: upload(iwf, 25 * MB + 1)),
    "attachments": ("20", lambda iwf: with_attachments(iwf, 21)),
    "role": ("0.04 MB", lambda iwf: iwf.client.agent.add("a", role="x" * 9 * MB)),
    "instructions": ("0.04 MB", lambda iwf: iwf.client.instructions.save("a", "x" * 9 * MB)),
    "commit message": ("20,000", lambda iwf: iwf.task.merge(iwf.ready.id, message="x" * MB)),
    "file in the editor": ("5 MB", lambda iwf: iwf.client.files.read("large", task=iwf.ready.id)),
    "file in a diff": ("20 MB", open_large_file),
    "workflow file": ("2 MB|2000000", lambda iwf: run_text(iwf, "# x\n" * MB)),
    "workflow steps": (
        "2,?000",
        lambda iwf: run_text(iwf, workflows.flow(*(step(f"s{n}", "x") for n in range(2001)))),
    ),
    "workflow depth": ("20", lambda iwf: run_text(iwf, "a: " + "[" * 21 + "]" * 21)),
    "workflow of brackets": ("nesting depth", lambda iwf: run_text(iwf, "a: " + "[" * MB)),
    "workflow aliases": ("200,000", lambda iwf: run_text(iwf, ALIASES)),
    "items": (
        "200",
        lambda iwf: failed_run(
            iwf, step("a", "seq 201"), step("b", "true", "a", forEach="{{steps.a.output}}")
        ),
    ),
    "regular expression": (
        "0.25 seconds",
        lambda iwf: failed_run(
            iwf, step("a", "printf %060db 0", assertOutput="matches /^(0|00)+$/")
        ),
    ),
    "output of a step": ("8 MB", lambda iwf: failed_run(iwf, step("a", "seq -f %01000.0f 9000"))),
    "configuration": ("2 MB", lambda iwf: with_configuration(iwf, "# x\n" * MB)),
    "configuration's aliases": ("200,000", lambda iwf: with_configuration(iwf, ALIASES)),
    "prompt as an argument": (
        "too long",
        lambda iwf: failed_task(iwf, "x" * MB, "echo {{prompt}}"),
    ),
    "profile": ("2 MB", lambda iwf: iwf.client.profile.import_(" " * 9 * MB)),
    "runner's name": ("40", lambda iwf: iwf.client.runner.add("x" * 9 * MB)),
    "choice of a runner": ("where a task runs", lambda iwf: add(iwf, runner="x," * 4 * MB)),
    "runner's heartbeat": ("1 MB", lambda iwf: as_a_runner(iwf, "POST", "hello/far", 2)),
    "runner's work": ("500 MB", lambda iwf: as_a_runner(iwf, "PUT", "calls/a/pack", 501)),
    "search of the memory": ("2000", lambda iwf: iwf.client.memory.search("x " * 9000)),
    "hits of the memory": ("500", lambda iwf: iwf.client.memory.search("x", limit=2**40)),
    "files of findings": ("900", lambda iwf: iwf.client.memory.findings(["x"] * 901)),
    "graph query": ("100000", lambda iwf: iwf.client.memory.graph("x" * 9 * MB)),
    "manual step": ("20000", lambda iwf: iwf.client.ops.add("x" * 9 * MB, workspace=iwf.repo.path)),
    "notes of a step": ("20000", lambda iwf: iwf.client.ops.set("a", notes="x" * 9 * MB)),
    "handoff": ("1 MB", lambda iwf: hand_off(iwf, " " * 9 * MB + "{}")),
    "directive": (
        "1 MB",
        lambda iwf: iwf.client.team.directive(" " * 9 * MB, workspace=iwf.repo.path),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_limit_is_refused_cheaply(capped, name):
    words, exceed = CASES[name]
    before = sum(capped.itself.cpu_times()[:2])
    with pytest.raises(Refusal, match=words) as refused:
        exceed(capped)
    assert refused.value.status < 500
    assert len(str(refused.value)) < 5000
    assert sum(capped.itself.cpu_times()[:2]) - before < CPU_SECONDS
