"""Runs on real agent CLIs, against the scripted model."""

import pytest

from iwf.workflows.editing import edit
from iwf.workflows.files import templates
from iwf.workflows.reading import read
from tests.support.instance import Instance, eventually
from tests.support.programs import agent_environment
from tests.support.workflows import approval, finish, outputs, rest, start, states, step

AGENTS = [{"name": "Claude"}, {"name": "Codex", "provider": "codex"}]
# What the model is scripted to do for those steps of the templates that look at the result.
SCRIPTS = {
    "reproduce": "@say REPRODUCED",
    "review": "@say APPROVED",
    "tests": "@say PASSED",
    "audit": "@say PASSED",
    "split": '@say ["Why?"]',
    "report": "@run echo Because > report.md",
    "attempt": "@say KEEP 2",
}


@pytest.fixture(scope="module")
def agents_iwf(tmp_path_factory, model_port):
    iwf = Instance(tmp_path_factory.mktemp("agents"), IWF_AGENT_TOOLS="off")
    for runtime in ("claude", "codex"):
        iwf.env |= agent_environment(runtime, iwf.folder, model_port)
    yield iwf.start()
    iwf.close()
    assert "Traceback" not in iwf.log, iwf.log


def test_a_pipeline_on_two_clis_survives_a_kill_and_merges(agents_iwf, repo, tmp_path):
    iwf, begun, go = agents_iwf, tmp_path / "begun", tmp_path / "go"
    held = f"touch {begun}; until test -e {go}; do sleep 0.1; done; cat plan.txt > left.txt"
    # The scripted model reads its next steps from the latest message, which quotes this output.
    check = "test -e mended || { echo '@run touch mended'; exit 1; }"
    run = start(
        iwf,
        repo,
        step("plan", "@run echo plan > plan.txt\n@say small", agent="Codex"),
        step("left", f"@run {held}", "plan", agent="Claude"),
        step("right", "@run echo right > right.txt", "plan", agent="Codex", check=check, retries=1),
        step("big", "@say no", "plan", agent="Claude", when="{{steps.plan.output}} == 'big'"),
        step(
            "join",
            "@run cat left.txt right.txt > all.txt\n@say joined",
            "left",
            "right",
            agent="Claude",
        ),
        approval("ok", "join"),
        agents=AGENTS,
    )
    eventually(begun.exists, 90)
    iwf.kill()
    go.touch()
    iwf.start()
    run = iwf.client.run.wait(run.id, timeout=150)
    assert states(run) == dict.fromkeys(states(run), "done") | {"big": "skipped", "ok": "waiting"}
    assert outputs(run)["join"] == "joined"
    assert run.steps[2].attempts[0].tries == 2
    assert run.cost_usd > 0 and run.steps[1].input_tokens > 0
    iwf.run("run", "approve", run.id)
    iwf.run("run", "wait", run.id)
    iwf.run("run", "merge", run.id)
    assert repo.read("all.txt") == "plan\nright\n"
    assert (repo.path / "mended").exists()


def test_a_run_over_its_cost_limit_fails(agents_iwf, repo):
    steps = [step("a", "Hello", agent="Claude"), step("b", "Hello", "a", agent="Claude")]
    run = finish(agents_iwf, repo, *steps, agents=AGENTS, settings={"maxCostUsd": 1e-6})
    assert (run.state, states(run)["b"]) == ("failed", "skipped")
    assert "maxCostUsd" in run.error


@pytest.mark.parametrize("template", templates(), ids=lambda path: path.stem)
def test_every_template_runs(agents_iwf, repo, template):
    iwf, text = agents_iwf, template.read_text()
    workflow, faults = read(text)
    assert faults == []
    for number, one in enumerate(workflow.steps):
        if script := SCRIPTS.get(one.id):
            text = edit(text, ("steps", number, "prompt"), f"{one.prompt}\n{script}\n")
    inputs = {entry.key: "something" for entry in workflow.inputs if entry.required}
    run = iwf.client.workflow.run(text=text, inputs=inputs, workspace=repo.path, agree="yes")
    while (run := rest(iwf, run)).state == "waiting":
        iwf.client.run.approve(run.id)
    assert (run.state, set(states(run).values())) == ("succeeded", {"done"}), run.error
