"""What each field of a step does in a run."""

import pytest

from iwf.errors import Refusal
from tests.support.programs import program
from tests.support.workflows import (
    SHELL,
    approval,
    changed,
    finish,
    outputs,
    reach,
    rest,
    start,
    states,
    step,
)

CAT = {"name": "cat", "provider": "custom", "command": "cat"}


def test_values_are_put_in_once_and_never_run(iwf, repo, tmp_path):
    evil = f"$(touch {tmp_path}/x) `touch {tmp_path}/x` '; touch {tmp_path}/x; ' {{{{run.id}}}} \\1"
    echo = {
        "name": "echo",
        "provider": "custom",
        "command": "printf %s '{{prompt}}' > {{outputFile}}; echo noise",
    }
    run = finish(
        iwf,
        repo,
        step("a", "{{ inputs.text }}", agent="echo"),
        step(
            "b",
            "{{steps.a.output}}|{{steps.a.status}}|{{nope}}",
            "a",
            agent="CAT",
            expectedOutput="Less",
        ),
        agents=[echo, CAT | {"role": "Be brief."}],
        inputs=[{"key": "text"}],
        given={"text": evil},
    )
    assert outputs(run) == {
        "a": evil,
        "b": f"Be brief.\n\n{evil}|succeeded|\n\nExpected output: Less",
    }
    assert "{{nope}}" in run.steps[1].warnings[0]
    assert not (tmp_path / "x").exists()
    assert (run.task_id, iwf.client.run.merge(run.id).state) == (None, "succeeded")


def test_a_false_condition_skips_a_branch_and_a_failure_skips_what_follows(iwf, repo):
    run = finish(
        iwf,
        repo,
        step("a", "echo 'x == x'"),
        step("no", "true", "a", when="{{steps.a.output}} contains 'y'"),
        step("after_no", "true", "no"),
        step("yes", "true", "a", when="{{steps.a.output}} matches /^X ==/i"),
    )
    assert run.state == "succeeded"
    assert states(run) == {"a": "done", "no": "skipped", "after_no": "skipped", "yes": "done"}
    run = finish(
        iwf, repo, step("bad", "exit 3"), step("after", "true", "bad"), step("other", "true")
    )
    assert run.state == "failed"
    assert states(run) == {"bad": "failed", "after": "skipped", "other": "done"}


@pytest.mark.parametrize(
    ("ending", "fields"),
    [("exit 1", {}), ("", {"check": "false"}), ("", {"assertOutput": "contains 'good'"})],
)
def test_continue_on_error_hands_on_the_files_and_the_output(iwf, repo, ending, fields):
    run = finish(
        iwf,
        repo,
        step("bad", f"echo said | tee report; {ending}", continueOnError=True, **fields),
        step("next", "echo {{steps.bad.status}} {{steps.bad.output}} $(cat report)", "bad"),
    )
    assert run.state == "succeeded"
    assert outputs(run)["next"] == "failed said said"


def test_a_retry_quotes_the_failure_and_keeps_the_files(iwf, repo):
    agent = CAT | {"command": "cat; echo try >> tries"}
    check = "test $(wc -l < tries) = 2 || { echo too-few-tries; exit 1; }"
    run = finish(iwf, repo, step("a", "Go", agent="cat", check=check, retries=2), agents=[agent])
    assert run.state == "succeeded", run.error
    assert run.steps[0].output.startswith("Go") and "too-few-tries\n" in run.steps[0].output
    assert run.steps[0].attempts[0].tries == 2


def test_retries_run_out_and_a_timeout_fails_the_step(iwf, repo):
    run = finish(iwf, repo, step("a", "sleep 600", timeoutSec=0.5, retries=1))
    assert (run.state, run.steps[0].attempts[0].tries) == ("failed", 2)
    assert "time" in run.error


def test_an_approval_waits_and_its_note_is_its_output(iwf, repo):
    steps = [approval("ok"), step("a", "echo {{steps.ok.output}}", "ok")]
    run = rest(iwf, start(iwf, repo, *steps))
    assert (run.state, run.steps[0].question) == ("waiting", "OK?")
    with pytest.raises(Refusal, match="approve"):
        iwf.task.answer(run.steps[0].task_id, "no idea")
    iwf.run("run", "approve", run.id, "--note", "ship it")
    assert outputs(rest(iwf, run)) == {"ok": "ship it", "a": "ship it"}
    with pytest.raises(Refusal, match="does not wait"):
        iwf.client.run.reject(run.id)

    run = start(iwf, repo, *steps)
    iwf.task.answer(run.steps[0].task_id, "Reject: too soon")
    run = rest(iwf, run)
    assert states(run) == {"ok": "failed", "a": "skipped"}
    assert "too soon" in run.error
    assert iwf.client.run.retry(run.id).state == "waiting"
    iwf.client.run.cancel(run.id)


def test_for_each_runs_once_an_item(iwf, repo):
    run = finish(
        iwf,
        repo,
        step("list", """echo '["x", "y"]'"""),
        step(
            "each", "echo {{index}}{{item}} | tee {{item}}", "list", forEach="{{steps.list.output}}"
        ),
        step("none", "exit 1", forEach=[]),
        step("all", "cat x y", "each", "none"),
    )
    assert outputs(run)["each"] == "1x\n\n2y"
    assert outputs(run)["all"] == "1x\n2y"


@pytest.mark.parametrize(("most", "state"), [(3, "succeeded"), (2, "failed")])
def test_a_loop_goes_back_until_its_condition_holds_or_its_bound(iwf, repo, most, state):
    loop = {"to": "fix", "until": "{{steps.review.output}} == '3'", "max": most}
    run = finish(
        iwf,
        repo,
        step("fix", "echo 'saw {{steps.review.output}}' >> log"),
        step("review", "wc -l < log", "fix", loop=loop),
        step("beside", "cat log", "fix"),
    )
    assert run.state == state
    assert len(run.steps[0].attempts) == most
    assert outputs(run)["beside"].split("\n") == ["saw ", "saw 1", "saw 2"][:most]


def test_a_rejection_can_loop_back(iwf, repo):
    run = start(
        iwf, repo, step("do", "echo '{{steps.ok.output}}'"), approval("ok", "do", loop={"to": "do"})
    )
    iwf.client.run.reject(rest(iwf, run).id, note="shorter")
    assert outputs(rest(iwf, run))["do"] == "shorter"
    assert iwf.client.run.approve(run.id).state == "succeeded"


@pytest.mark.parametrize(("how", "lines"), [({}, 2), ({"judge": "judge"}, 3), ({"pick": "ask"}, 3)])
def test_best_of_keeps_one_attempt_that_passed(iwf, repo, tmp_path, how, lines):
    script = f"echo >> {tmp_path}/count; seq $(wc -l < {tmp_path}/count) > lines"
    judge = CAT | {"name": "judge", "command": "grep -q 'Attempt 3: git diff' && echo KEEP 3"}
    attempts = step("try", script, bestOf=3, check="grep -q 2 lines", **how)
    run = start(iwf, repo, attempts, agents=[SHELL | {"maxConcurrent": 1}, judge])
    if "pick" in how:
        asking = reach(iwf, run, "try", "waiting")
        assert len(asking.options) == 2
        iwf.task.answer(asking.task_id, "3")
    run = rest(iwf, run, "succeeded")
    assert changed(iwf, run.task_id) == ["lines"]
    assert iwf.task.show(run.task_id).lines_added == lines


def test_an_agent_gets_its_variables_and_works_on_one_step_at_a_time(iwf, repo, tmp_path):
    script = f"mkdir {tmp_path}/busy && sleep 0.3 && rmdir {tmp_path}/busy && echo $COLOUR"
    agent = {"name": "sh", "provider": "custom", "command": "sh", "env": {"COLOUR": "red"}}
    run = finish(iwf, repo, step("a", script), step("b", script), agents=[agent])
    assert outputs(run) == {"a": "red", "b": "red"}


def test_a_slow_regular_expression_fails_its_step_and_not_the_server(iwf, repo):
    when = "{{inputs.text}} matches /^(a|aa)+(a|aa)+\\1$/"
    run = finish(iwf, repo, step("a", "true", when=when), given={"text": "a" * 5000 + "!"})
    assert "took over" in run.error


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"inputs": [{"key": "bug", "required": True}]}, "required input is missing: bug"),
        ({"agents": [SHELL, CAT | {"location": "remote", "runner": "gpu"}]}, "remote runner"),
    ],
)
def test_a_run_that_cannot_work_starts_nothing(iwf, repo, fields, cause):
    before = len(iwf.task.list())
    with pytest.raises(Refusal, match=cause):
        start(iwf, repo, step("a", "true"), step("b", "x", "a", agent="cat"), **fields)
    assert len(iwf.task.list()) == before


def test_a_sandboxed_command_can_write_its_output_file(iwf, repo):
    program("bwrap")
    line = "grep -q file && echo filed > {{outputFile}}; echo printed"
    agents = [{"name": "own", "provider": "custom", "command": line}]
    steps = [step(key, key, agent="own", sandbox=True) for key in ("file", "print")]
    run = finish(iwf, repo, *steps, agents=agents)
    assert [step.output for step in run.steps] == ["filed", "printed"]
