"""Each stated limit gives its refusal, in a server with little memory and little time to spend."""

import base64
import json
import sys

import psutil
import pytest

from iwf.errors import Refusal
from tests.support import workflows
from tests.support.instance import Instance
from tests.support.repo import Repo

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
MB = 1_000_000
MEMORY_MB, CPU_SECONDS = 600, 5
ALIASES = "name: x\na0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(15)
)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    iwf = Instance(folder).start()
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
