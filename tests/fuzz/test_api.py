"""Schemathesis on iwf's own OpenAPI description.

Operations run commands and take paths and URLs, so the server and the fuzzer are confined.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import teams, workflows
from tests.support.confined import confined
from tests.support.instance import Instance
from tests.support.repo import Repo

from .mutation import SCALE, SEED, damaged_text, damaged_value, fuzz

# These would end the server or its sign-in, and with that the test.
LEFT_OUT = ("server.stop", "token.renew")
SETTINGS = """
hooks = "tests.fuzz.api_hooks"
[checks]
enabled = false
not_a_server_error.enabled = true
content_type_conformance.enabled = true
response_schema_conformance.enabled = true
"""


def things_to_act_on(iwf, repo):
    """Real ids and names, by the fields that take them. Made-up ones would all get a 404."""
    merged = iwf.task.merge(iwf.reviewed(repo, "echo a > a").id)
    tasks = [merged, iwf.reviewed(repo, "echo b > b"), iwf.add(repo, start=False, command="true")]
    tasks.append(iwf.wait(iwf.add(repo, command="echo c > c; false"), "failed"))
    steps = [workflows.step("a", "echo 1"), workflows.approval("b", "a")]
    workflow = iwf.client.workflow.add(text=workflows.flow(*steps), agree="yes")
    run = workflows.rest(iwf, workflows.start(iwf, repo, *steps), "waiting")
    teams.team(iwf, repo)
    ids = [task.id for task in tasks]
    return {
        **dict.fromkeys(("id", "task", "source", "target"), ids),
        "run": [run.id],
        "workspace": [merged.workspace],
        "workflow": [workflow.id],
        "step": ["a", "b"],
        "spec": [teams.run(iwf, repo).key],
        "path": ["README.md", "b"],
        "runtime": ["command"],
        "base": ["main"],
    }


def fuzz_the_api(examples, seed, phases, only):
    iwf, repo = Instance("/tmp/iwf").start(), Repo.create("/tmp/repo")
    Path("real.json").write_text(json.dumps(things_to_act_on(iwf, repo)))
    Path("schemathesis.toml").write_text(SETTINGS)
    done = subprocess.run(
        [
            *(
                sys.executable,
                "-m",
                "schemathesis.cli",
                "run",
                f"{iwf.server.url}/api/openapi.json",
            ),
            *("--header", f"Authorization: Bearer {iwf.server.token}", "--no-color"),
            *("--max-examples", str(examples), "--seed", str(seed), "--phases", phases),
            *("--request-timeout", "60", "--suppress-health-check", "all", "--warnings", "off"),
            *("--no-shrink", "--continue-on-failure", "--include-operation-id-regex", only),
            *(word for name in LEFT_OUT for word in ("--exclude-operation-id", name)),
        ],
        stdout=subprocess.PIPE,
        text=True,
    )
    print(re.sub(r"(.{1,40}?)\1{20,}", r"\1(…)", done.stdout))
    assert "Traceback" not in iwf.log, iwf.log
    assert done.returncode == 0
    iwf.restart()  # what the odd requests have stored must open again
    assert iwf.http("GET", "/api/tasks").is_success
    assert "Traceback" not in iwf.log, iwf.log


@pytest.mark.timeout(600 * SCALE)
def test_no_request_fails_or_is_answered_against_the_description():
    phases = "coverage,fuzzing" if SCALE > 1 else "fuzzing"
    only = os.environ.get("FUZZ_OPERATIONS", ".")
    said = confined(fuzz_the_api, 2 * SCALE, SEED, phases, only, seconds=590 * SCALE)
    print(said)
    assert " passed" in said


def send_directives(count):
    iwf, repo = Instance("/tmp/iwf").start(), Repo.create("/tmp/repo")
    workspace = teams.team(iwf, repo)
    iwf.client.team.pause(workspace=workspace)
    examples = [
        {"directive": "start-spec", "specId": "A-1", "specFile": "README.md", "context": "So"},
        *({"directive": name, "specId": "A-1"} for name in ("resume", "cancel-spec")),
        {"directive": "resolve-ops", "filter": "all", "context": "So"},
        *({"directive": name, "focus": "x"} for name in ("next-spec", "status", "reconcile")),
    ]

    def make(chance):
        text = json.dumps(damaged_value(chance, chance.choice(examples)))
        return damaged_text(chance, text) if chance.random() < 0.2 else text

    fuzz(make, lambda text: iwf.client.team.directive(text, workspace=workspace), count)
    iwf.restart()
    iwf.client.spec.list()
    assert "Traceback" not in iwf.log, iwf.log


@pytest.mark.timeout(180 * SCALE)
def test_directives():
    confined(send_directives, 300 * SCALE, seconds=170 * SCALE)


def test_the_confinement_holds():
    said = confined(look_around)
    assert json.loads(said) == {"interfaces": ["lo"], "writable": ["/dev", "/tmp"], "processes": 2}


def look_around():
    places = [*Path("/").iterdir(), Path("/"), Path(__file__).parent, Path(sys.prefix)]
    found = {
        "interfaces": [name for name, nic in psutil.net_if_stats().items() if nic.isup],
        "writable": sorted(str(p) for p in places if os.access(p, os.W_OK) and p.name != "proc"),
        "processes": len(psutil.pids()),
    }
    print(json.dumps(found))
