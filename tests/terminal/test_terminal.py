import psutil
import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually


def shows(iwf, terminal, text):
    return eventually(lambda: text.encode() in iwf.client.terminal.read(terminal).data)


def test_it_is_a_real_terminal_in_the_worktree(iwf, repo):
    task, api = iwf.reviewed(repo, "true"), iwf.client.terminal
    terminal = api.open(task=task.id)
    assert api.open(task=task.id) == terminal
    api.resize(terminal, 101, 33)
    api.write(terminal, 'echo "$(stty size) $(git branch --show-current)"; echo "a$((1+1))"; cat\r')
    shows(iwf, terminal, f"33 101 {task.branch}\r\na2")
    eventually(
        lambda: any(p.name() == "cat" for p in psutil.Process(iwf.process.pid).children(True))
    )
    api.write(terminal, "\x03")
    shows(iwf, terminal, "^C")
    api.write(terminal, "exit 7\r")
    assert eventually(lambda: api.read(terminal).status) == 7
    assert api.open(task=task.id) != terminal


def test_a_flood_is_bounded_and_the_shell_ends_with_its_task(iwf, repo):
    task, api = iwf.reviewed(repo, "true"), iwf.client.terminal
    terminal = api.open(task=task.id)
    api.write(terminal, 'seq 300000; echo "pid $$ $((2+2))."\r')
    shows(iwf, terminal, " 4.")
    printed = api.read(terminal)
    assert len(printed.data) <= 1_000_000 < printed.end
    shell = int(printed.data.rpartition(b"pid ")[2].split()[0])
    iwf.task.discard(task.id)
    eventually(lambda: not psutil.pid_exists(shell))
    with pytest.raises(Refusal, match="was closed"):
        api.read(terminal)
    with pytest.raises(Refusal, match="no worktree"):
        api.open(task=task.id)
