"""The gates at a task's finish, whatever its agent."""

from pathlib import Path

import pytest

from iwf.api.events import Message
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.projects import (
    CONFIG,
    SCHEMA,
    SCHEMA_FILES,
    WORKERS,
    bitwarden,
    configure,
    set_up,
)

NO_BUG = {"test_command": "true && ! grep -r BUG src"}
SOURCE = {"src/a.ts": "let a\n"}


def told(iwf, task):
    return "\n".join(event.text for event in iwf.events(task, Message))


def in_turns(*lines):
    """A command that does the next of `lines` each time that it is run."""
    cases = "".join(f"{number}) {line};; " for number, line in enumerate(lines, 1))
    count = '"$(git rev-parse --git-dir)/turns"'
    return f"echo >> {count}; case $(($(wc -l < {count}))) in {cases} esac"


def failed(iwf, repo, command, **options):
    return iwf.wait(iwf.add(repo, command=command, **options), "failed")


def test_a_failing_test_goes_back_to_the_agent(iwf, repo):
    set_up(iwf, repo, SOURCE, quality=NO_BUG | {"lint_command": "touch left-over"})
    task = iwf.reviewed(repo, in_turns("echo BUG > src/a.ts", "echo 'go(localhost)' > src/a.ts"))
    assert "FAILED  test" in told(iwf, task)
    assert "src/a.ts:BUG" in told(iwf, task)
    assert [check.passed for check in task.checks] == [True, True]
    assert iwf.task.gates(task.id).warnings == ["src/a.ts:1 names localhost."]
    assert [file.path for file in iwf.task.diff(task.id).files] == ["src/a.ts"]


def test_an_agent_cannot_weaken_the_gates_from_its_worktree(iwf, repo):
    set_up(iwf, repo, SOURCE, quality=NO_BUG, stack=WORKERS)
    weaken = f"echo 'gates: {{skip: [stop, write-guard]}}' > {CONFIG}; rm -r .claude/hooks"
    task = failed(iwf, repo, f"{weaken}; echo 'BUG(process.env)' > src/a.ts", check_retries=0)
    assert [f.gate for f in iwf.task.gates(task.id).failures] == ["write-guard", "test"]
    assert iwf.reviewed(repo, weaken).risk == "HIGH"


def test_the_gates_hold_while_the_checkout_is_on_a_branch_without_them(iwf, repo):
    repo.git("branch", "old")
    set_up(iwf, repo, SOURCE, quality=NO_BUG)
    repo.git("switch", "-q", "old")
    assert (
        "gates fail" in failed(iwf, repo, "echo BUG > src/a.ts", base="main", check_retries=0).error
    )


def test_a_cloned_configuration_runs_nothing_until_it_is_agreed_to(iwf, repo, tmp_path):
    entry = {"bitwarden_entry": "bank", "env_vars": [{"name": "BANK"}]}
    configure(repo, quality={"test_command": f"touch '{tmp_path}/ran'"}, credentials=[entry])
    iwf.reviewed(repo, "touch new")
    assert not (tmp_path / "ran").exists()


def test_the_same_error_ten_times_ends_the_loop_and_a_resume_says_why(iwf, repo):
    set_up(iwf, repo, SOURCE, quality=NO_BUG)
    task = failed(iwf, repo, in_turns("echo BUG > src/a.ts", *[":"] * 9, "echo ok > src/a.ts"))
    assert "same way 10 times" in task.error
    iwf.task.resume(task.id)
    iwf.wait(task, "awaiting_review")
    assert "same way 10 times" in told(iwf, task)


def test_a_worsening_fix_is_undone_and_kept(iwf, repo):
    set_up(iwf, repo, SOURCE, quality=NO_BUG | {"lint_command": "test ! -e src/ugly"})
    task = failed(iwf, repo, in_turns("echo BUG > src/a.ts", "touch src/ugly"))
    assert "made things worse" in task.error
    assert [file.path for file in iwf.task.diff(task.id).files] == ["src/a.ts"]
    assert "src/ugly" in repo.git("ls-tree", "-r", "--name-only", f"refs/iwf/{task.id}/undone")


@pytest.mark.parametrize(
    ("quality", "words", "rounds"),
    [
        ({"test_command": "echo TOTAL 10 3 70%", "coverage_threshold": 80}, "70% is under 80%", 2),
        ({"test_command": "true", "coverage_threshold": 80}, "prints no coverage", 1),
        ({"typecheck_command": "no-such-checker ."}, "exited with code 127", 2),
    ],
)
def test_a_gate_that_falls_short_or_cannot_run_has_failed(iwf, repo, quality, words, rounds):
    set_up(iwf, repo, quality=quality)
    task = failed(iwf, repo, "touch new", check_retries=1)
    assert words in task.error
    assert iwf.task.gates(task.id).round == rounds


def test_a_configuration_that_cannot_be_read_fails_the_task_until_it_is_mended(iwf, repo):
    set_up(iwf, repo)
    repo.write({CONFIG: "quality: ["})
    task = failed(iwf, repo, "touch new")
    assert "project-config.yaml, line" in task.error
    repo.git("checkout", CONFIG)
    assert iwf.task.finish(task.id).state == "awaiting_review"


def test_a_projects_own_gate_runs_too(iwf, repo):
    set_up(iwf, repo, gates={"extra": {"licence": "test -e LICENCE"}})
    task = iwf.reviewed(repo, in_turns("touch new", "touch LICENCE"))
    assert "FAILED  licence" in told(iwf, task)


def test_a_schema_change_is_regenerated_and_a_broken_one_rolled_back(iwf, repo):
    set_up(iwf, repo, SCHEMA_FILES, schema=SCHEMA)
    task = iwf.reviewed(
        repo,
        in_turns(
            "echo broken > schema/shop.txt; touch schema/new.txt kept",
            "cp schema/shop.txt seen; echo refund > schema/shop.txt",
        ),
    )
    assert "rolled back" in told(iwf, task)
    assert repo.git("show", f"{task.head}:seen") == "order"
    assert repo.git("show", f"{task.head}:src/generated/types.ts") == "REFUND"
    assert repo.git("show", f"refs/iwf/{task.id}/undone:schema/shop.txt") == "broken"
    changed = {file.path for file in iwf.task.diff(task.id).files}
    assert changed == {"kept", "seen", "schema/shop.txt", "src/generated/types.ts"}


def test_a_generated_file_may_not_be_edited(iwf, repo):
    set_up(iwf, repo, SCHEMA_FILES, schema=SCHEMA)
    task = failed(iwf, repo, "echo X >> src/generated/types.ts", check_retries=0)
    assert "is generated" in task.error


def test_the_loop_goes_on_through_a_kill(own_iwf, repo, tmp_path):
    wait = f"touch '{tmp_path}/in'; until [ -e '{tmp_path}/go' ]; do sleep .05; done"
    set_up(own_iwf, repo, SOURCE, quality={"test_command": f"{wait}; ! grep -r BUG src"})
    task = own_iwf.add(repo, command=in_turns("echo BUG > src/a.ts", "echo ok > src/a.ts"))
    eventually((tmp_path / "in").exists)
    own_iwf.restart()
    (tmp_path / "go").touch()
    own_iwf.wait(task, "awaiting_review")
    assert told(own_iwf, task).count("gates failed") == 1


def test_agents_get_only_the_credentials_that_the_user_was_shown(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_BW_BIN=bitwarden(tmp_path, "shop", "bank")).start()

    def credentials(*names):
        return [{"bitwarden_entry": n, "env_vars": [{"name": n.upper()}]} for n in names]

    def got():
        task = iwf.reviewed(repo, 'echo "$SHOP,$BANK" | tee got')
        assert "secret-of" not in iwf.run("task", "log", task.id).stdout
        return repo.git("show", f"{task.head}:got")

    assert set_up(iwf, repo, credentials=credentials("shop")).credentials == {
        "SHOP": "bw:shop#password"
    }
    configure(repo, credentials=credentials("shop", "bank"))
    assert got() == "secret-of-the-shop,"
    iwf.client.team.update(workspace=repo.path)
    assert got() == "secret-of-the-shop,secret-of-the-bank"


def test_discarding_and_restoring_gets_nothing_past_the_gates(iwf, repo):
    set_up(iwf, repo, SOURCE, quality=NO_BUG)
    bad = failed(iwf, repo, "echo BUG > src/a.ts", check_retries=0)
    edited, good = (iwf.reviewed(repo, f"touch {name}") for name in "ab")
    Path(edited.worktree, "src/a.ts").write_text("BUG")
    for task in (bad, edited, good):
        iwf.task.discard(task.id)
        assert iwf.task.restore(task.id).state == "awaiting_review"
    for task in (bad, edited):
        with pytest.raises(Refusal, match="not passed the project's gates"):
            iwf.task.merge(task.id)
    assert iwf.task.merge(good.id).state == "merged"
