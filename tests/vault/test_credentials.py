"""Against a stand-in for `bw` that follows its documented commands."""

import json
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iwf.agents.masking import Mask
from iwf.api.events import Text
from iwf.errors import Refusal
from tests.support.guarded import notices, printed, processes_of, said, with_fake_claude
from tests.support.instance import eventually
from tests.support.repo import Repo

SECRET, MASTER, SESSION = 'p4ss"w\\ord-9f3a71', "open sesame", "session-77c1"
ITEMS = [
    {"id": "1", "name": "Shop API (old)", "login": {"password": "outdated"}},
    {"id": "2", "name": "Shop API", "login": {"password": SECRET}},
]
BW = f"""#!{sys.executable} -IS
import json, os, sys
unlocked = os.environ.get("BW_SESSION") == {SESSION!r}
if sys.argv[1] == "status":
    print(json.dumps({{"status": "unlocked" if unlocked else "locked"}}))
elif sys.argv[1] == "unlock":
    if os.environ[sys.argv[sys.argv.index("--passwordenv") + 1]] != {MASTER!r}:
        sys.exit("Invalid master password.")
    print({SESSION!r}, end="")
else:
    print({json.dumps(ITEMS)!r}) if unlocked else sys.exit("Vault is locked.")
"""


@pytest.fixture
def with_vault(new_iwf, tmp_path):
    def start(keyring="exit 1", **env):
        tools = tmp_path / "tools"
        tools.mkdir()
        finder = f"#!/bin/sh\n{keyring}\n"
        for name, script in {"bw": BW, "secret-tool": finder, "security": finder}.items():
            (tools / name).write_text(script)
            (tools / name).chmod(0o755)
        iwf = with_fake_claude(new_iwf, tmp_path, PATH=f"{tools}:/usr/bin:/bin", **env)
        iwf.client.agent.add("Deployer", env={"SHOP": "bw:Shop API"})
        return iwf

    return start


def assert_nowhere(iwf, *secrets):
    for path in iwf.folder.rglob("*"):
        if path.is_file() and "worktrees" not in path.parts:
            assert not [s for s in secrets if s.encode() in path.read_bytes()], path


def test_a_secret_reaches_only_its_agent_and_is_masked_everywhere(with_vault, repo):
    iwf = with_vault(BW_SESSION=SESSION)
    steps = "stream(f'It is {key}.', 3); open('got', 'w').write(ask(f'use {key}'))"
    script = f"! key = os.environ['SHOP']; {steps}; sys.exit(key)"
    task = iwf.wait(iwf.add(repo, script, agent="Deployer"), "waiting")
    assert task.question.text == "Allow Bash: use [secret SHOP]"
    iwf.restart()
    task = iwf.wait(iwf.task.answer(task.id, "allow"), "failed")
    assert said(iwf, task) == "It is [secret SHOP]." and "[secret SHOP]" in task.error
    assert Repo(task.worktree).read("got") == f"use {SECRET}"
    with pytest.raises(Refusal, match="given secrets"):
        iwf.task.raw(task.id)
    other = iwf.reviewed(repo, "env")
    assert not [line for line in printed(iwf, other) if line.startswith(("SHOP", "BW_"))]
    assert_nowhere(iwf, "9f3a71", SESSION)


def test_the_keyring_unlocks_when_the_session_is_stale(with_vault, repo):
    iwf = with_vault(f"printf %s '{MASTER}'", BW_SESSION="stale")
    task = iwf.wait(iwf.add(repo, "! say(os.environ['SHOP'])", agent="Deployer"), "idle")
    assert said(iwf, task) == "[secret SHOP]"


def test_a_locked_vault_asks_and_the_task_then_starts_by_itself(with_vault, repo):
    iwf = with_vault()
    task = iwf.wait(iwf.add(repo, agent="Deployer"), "interrupted")
    assert "iwf vault unlock" in task.error
    assert "Invalid master" in iwf.run("vault", "unlock", stdin=b"guess\n", check=False).stderr
    iwf.run("vault", "unlock", stdin=f"{MASTER}\r\n".encode())
    iwf.wait(task, "idle")
    assert_nowhere(iwf, MASTER, SESSION)


def test_a_wrong_item_or_field_is_named(with_vault, repo):
    iwf = with_vault(BW_SESSION=SESSION)
    for value, words in {"bw:Shop": "no item called 'Shop'", "bw:2#pin": "has no 'pin'"}.items():
        iwf.client.agent.edit("Deployer", env={"SHOP": value})
        assert words in iwf.wait(iwf.add(repo, agent="Deployer"), "failed").error


@pytest.mark.parametrize("session", [SESSION, "stale"])
def test_output_of_an_agent_that_ended_unwatched_is_masked_or_left_out(
    with_vault, repo, tmp_path, session
):
    iwf = with_vault(BW_SESSION=SESSION)
    line = f'until [ -e {tmp_path}/go ]; do sleep 0.02; done; printf "%s\\n" "$SHOP"'
    iwf.client.agent.edit("Deployer", runtime="command", command=line)
    task = iwf.wait(iwf.add(repo, agent="Deployer"), "running")
    iwf.kill()
    (tmp_path / "go").touch()
    eventually(lambda: not processes_of(task))
    iwf.env["BW_SESSION"] = session
    iwf.start().wait(task, "awaiting_review")
    assert printed(iwf, task) == (["[secret SHOP]"] if session == SESSION else [])
    assert bool(notices(iwf, task)) == (session != SESSION)
    assert_nowhere(iwf, "9f3a71")


def test_a_provider_key_is_announced_unseen_and_can_be_left_out(new_iwf, repo, tmp_path):
    key = "dummy-key-51c0de"
    iwf = with_fake_claude(new_iwf, tmp_path, ANTHROPIC_API_KEY=key)
    script = "! say(os.environ.get('ANTHROPIC_API_KEY', 'none'))"
    task = iwf.wait(iwf.add(repo, script), "idle")
    (warning,) = iwf.client.agent.preview().warnings
    assert "ANTHROPIC_API_KEY" in warning and notices(iwf, task) == [warning]
    assert said(iwf, task) == "[secret ANTHROPIC_API_KEY]"
    assert "*" * len(key) in iwf.task.raw(task.id).text
    iwf.run("agent", "add", "Subscriber", "--without", "ANTHROPIC_API_KEY")
    task = iwf.wait(iwf.add(repo, script, agent="Subscriber"), "idle")
    assert said(iwf, task) == "none" and not notices(iwf, task)
    assert not iwf.client.agent.preview(agent="Subscriber").warnings


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(["abab-c", "ab", "a", "-c", " ", "bab"])), st.data())
def test_streamed_text_is_masked_however_it_is_cut(words, data):
    text, mask, held, shown = "".join(words), Mask({"KEY": "abab-c"}), None, []
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
    for start, end in pairwise(cuts):
        found, held = mask.stream([Text(text[start:end], start > 0)], held, end == len(text))
        shown += found
    assert "".join(piece.text for piece in shown) == text.replace("abab-c", "[secret KEY]")
    assert [piece.continues for piece in shown] == [n > 0 for n in range(len(shown))]
