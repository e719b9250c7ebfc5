import codecs

import pytest

from iwf.agents.starting import masked_arguments
from iwf.api.saved_agents import HIDDEN
from iwf.errors import Refusal
from tests.support.guarded import printed, said, with_fake_claude
from tests.support.repo import Repo


def test_a_task_gets_its_agents_role_library_file_environment_and_folder(iwf, repo):
    repo.commit({"web/index.html": ""})
    iwf.run("instructions", "save", "House style", "-", stdin=b"\xef\xbb\xbfUse tabs.\r\n")
    line = 'echo "${PWD##*/} $TONE"; cat'
    options = ("--role", "You review.", "--env", "TONE=dry", "--folder", "web/", "--command", line)
    iwf.run("agent", "add", "Web reviewer", *options, "--max-minutes", "9")
    task = iwf.add(repo, "Look", agent="Web reviewer", agents_file="House style")
    task = iwf.wait(task, "awaiting_review")
    words = [line for line in printed(iwf, task) if line]
    assert words == ["web dry", "You review.", "Use tabs.", "Look"]
    assert (task.max_minutes, task.files_changed) == (9, 0)
    for remove in ("agent", "Web reviewer"), ("instructions", "House style"):
        assert task.id in iwf.run(remove[0], "remove", remove[1], "-y", check=False).stderr
    iwf.task.discard(task.id)
    iwf.client.agent.remove("Web reviewer")
    iwf.task.restore(task.id)
    iwf.wait(iwf.task.send(task.id, "Again"), "awaiting_review")


def test_the_preview_is_the_command_that_runs_without_its_secrets(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    agents, env = iwf.client.agent, {"NPM_TOKEN": "npm-5ecret", "MODE": "fast", "DB": "bw:Shop"}
    added = agents.add("Quick", model="haiku", args=["--api-key", "arg-5ecret"], env=env)
    assert added.env == env | {"NPM_TOKEN": HIDDEN} and added.args == ["--api-key", HIDDEN]
    shown = agents.preview(agent="Quick").command
    assert "5ecret" not in shown + iwf.run("agent", "list").stdout
    assert "MODE=fast" in shown and "DB=bw:Shop" in shown
    agents.edit("Quick", env={"NPM_TOKEN": HIDDEN}, args=["--debug", *added.args])
    iwf.restart()
    script = "! open('argv', 'w').write(' '.join(sys.argv[1:])); say(os.environ['NPM_TOKEN'])"
    task = iwf.wait(iwf.add(repo, script, agent="Quick"), "idle")
    argv = Repo(task.worktree).read("argv")
    assert argv.endswith("--debug --api-key arg-5ecret") and "--model=haiku" in argv
    assert said(iwf, task) == "[secret NPM_TOKEN]"
    options = [word.partition("=")[0] for word in argv.split() if word.startswith("--")]
    assert all(option in agents.preview(agent="Quick").command for option in options)


def test_an_agent_at_its_concurrency_holds_back_only_its_own_tasks(iwf, repo, tmp_path):
    line = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done"
    iwf.client.agent.add("Solo", command=line, concurrency=1)
    first, second = (iwf.add(repo, agent="Solo") for _ in range(2))
    assert "Solo, which works on 1 at a time" in second.waits_for
    iwf.reviewed(repo, "true")
    assert iwf.task.show(second.id).state == "queued"
    (tmp_path / "go").touch()
    for task in first, second:
        iwf.wait(task, "awaiting_review")


def test_editing_a_task_to_another_agent_keeps_its_limits_but_not_its_model(iwf, repo):
    iwf.client.agent.add("Thinker", model="opus", effort="high")
    task = iwf.add(repo, start=False, agent="Thinker", max_cost=3)
    assert (task.runtime, task.model, iwf.task.edit(task.id, effort="low").model) == (
        "claude",
        "opus",
        "opus",
    )
    task = iwf.task.edit(task.id, runtime="demo")
    assert (task.agent, task.model, task.max_cost) == (None, None, 3)
    with pytest.raises(Refusal, match="its own runtime"):
        iwf.add(repo, agent="Thinker", command="env")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "../up"}, "cannot be a name"),
        ({"runtime": "nope"}, "no runtime"),
        ({"folder": "../other"}, "outside the worktree"),
        ({"env": {"A B": "1"}}, "variable's name"),
        ({"env": {"IWF_TASK": "1"}}, "variable's name"),
        ({"env": {"KEY": "bw:"}}, "no Bitwarden item"),
        ({"env": {"KEY": HIDDEN}}, "Type the value again"),
        ({"command": "ls", "args": ["-l"]}, "in its line"),
        ({"args": ["a\0"]}, "NUL"),
        ({"role": "x" * 50_000}, "over the limit"),
        ({"fallback": "Nobody"}, "no saved agent"),
        ({"agents_file": "../token"}, "library has no"),
    ],
)
def test_a_bad_agent_is_refused_and_not_saved(iwf, fields, words):
    with pytest.raises(Refusal, match=words):
        iwf.client.agent.add(**{"name": "Bad"} | fields)
    assert "Bad" not in [agent.name for agent in iwf.client.agent.list()]


def test_the_library_reads_files_saved_by_hand_and_never_overwrites_an_unseen_edit(iwf):
    library = iwf.client.instructions
    library.save("Rules", "One\n")
    edited = codecs.BOM_UTF16_LE + "Två\r\n".encode("utf-16-le")
    (iwf.home / "agents-files" / "Rules.md").write_bytes(edited)
    with pytest.raises(Refusal, match="changed elsewhere"):
        library.save("Rules", "Three\n", replaces="One\n")
    assert library.show("Rules") == "Två\n"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("--token=abc", f"--token={HIDDEN}"),
        ("API_KEY='a b' run --password x", f"API_KEY={HIDDEN} run --password {HIDDEN}"),
        ("DB=postgres://me:pw@db/x", f"DB={HIDDEN}"),
        ("--max-tokens=100 --token $TOKEN --author=me", None),
    ],
)
def test_secrets_in_arguments_are_masked(given, shown):
    assert masked_arguments([given]) == [shown or given]
