"""The gates hold in a sandbox and on a runner, and run their commands there."""

from tests.support.programs import program
from tests.support.projects import SCHEMA, SCHEMA_FILES, set_up
from tests.support.runners import RunnerMachine, nats_server

BREAK_THEN_MEND = (
    "if [ -e tried ]; then echo refund > schema/shop.txt; "
    "else touch tried; echo broken > schema/shop.txt; fi"
)


def assert_mended(repo, task):
    assert repo.git("show", f"{task.head}:src/generated/types.ts") == "REFUND"
    assert repo.git("show", f"refs/iwf/{task.id}/undone:schema/shop.txt") == "broken"
    assert [check.passed for check in task.checks] == [True]


def test_in_a_sandbox(iwf, repo):
    program("bwrap")
    confined = {"test_command": f"! touch '{repo.path}/outside'"}
    set_up(iwf, repo, SCHEMA_FILES, schema=SCHEMA, quality=confined)
    backup = ".claude/hooks/iwf gate schema backup || exit"
    assert_mended(repo, iwf.reviewed(repo, f"{backup}; {BREAK_THEN_MEND}", sandbox=True))


def test_on_a_runner(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_NATS_BIN=nats_server()).start()
    runner = RunnerMachine(iwf, tmp_path / "far", "far", WHERE="far")
    try:
        runner.start()
        set_up(iwf, repo, SCHEMA_FILES, schema=SCHEMA, quality={"test_command": 'test "$WHERE"'})
        assert_mended(repo, iwf.reviewed(repo, BREAK_THEN_MEND, runner="far"))
    finally:
        runner.close()
