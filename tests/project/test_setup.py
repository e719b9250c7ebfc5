import hashlib
import json
import os
import pty
import subprocess

import pytest

from iwf.errors import Refusal
from iwf.project.config import load_config
from tests.support.projects import CONFIG, configure, set_up

SETTINGS, MANIFEST = ".claude/settings.json", ".claude/iwf-installed.json"
NODE = {"package.json": '{"dependencies": {"hono": "4"}, "scripts": {"test": "node --test"}}'}
OWN_SETTINGS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "env": {"GREETING": "héllo"},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Setup": []},
}


def actions(plan):
    return {change.path.removeprefix(".claude/"): change.action for change in plan.changes}


def test_init_shows_its_changes_first_and_is_safe_to_run_twice(iwf, repo):
    repo.commit(NODE)
    before = repo.fingerprint()
    refused = iwf.run("team", "init", cwd=repo.path, check=False)
    assert "--yes" in refused.stderr
    for shown in ("node, hono", "create  .claude/rules/hono.md", "npm run test", "npm install"):
        assert shown in refused.stdout
    assert repo.fingerprint() == before

    assert "Commit the .claude" in iwf.run("team", "init", "--yes", cwd=repo.path).stdout
    assert len(list(repo.path.glob(".claude/agents/*.md"))) == 8
    assert len(list(repo.path.glob(".claude/commands/*.md"))) == 9
    assert load_config(repo.path).quality.test_command == "npm run test"
    assert iwf.client.workspace.add(repo.path).setup.startswith("npm install")
    after = repo.fingerprint()
    assert "Nothing to change" in iwf.run("team", "init", cwd=repo.path).stdout
    assert repo.fingerprint() == after


def test_init_asks_only_what_it_cannot_detect(iwf, repo):
    repo.commit({"package.json": "{}"})
    ours, theirs = pty.openpty()
    os.write(ours, b"make test\ny\n")
    argv = [iwf.python, "-m", "iwf", "team", "init"]
    done = subprocess.run(argv, env=iwf.env, cwd=repo.path, stdin=theirs, capture_output=True)
    os.close(ours), os.close(theirs)
    assert b"runs its tests" in done.stderr
    assert b"run on" not in done.stderr
    assert load_config(repo.path).quality.test_command == "make test"


def test_remove_gives_back_the_users_own_files(iwf, repo):
    settings = json.dumps(OWN_SETTINGS, indent=4, ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    repo.commit({SETTINGS: settings, ".claude/agents/verify-app.md": "mine"})
    before = repo.fingerprint()
    assert actions(iwf.client.team.init(workspace=repo.path))["agents/verify-app.md"] == "keep"
    merged = json.loads(repo.read(SETTINGS))
    assert merged["hooks"]["Stop"][0] == OWN_SETTINGS["hooks"]["Stop"][0]
    assert len(merged["hooks"]["Stop"]) == 2
    assert not iwf.client.team.remove(workspace=repo.path).installed
    assert repo.fingerprint() == before


def test_update_and_remove_keep_edits_and_deletions(iwf, repo):
    set_up(iwf, repo, stack={"runtime": "node"})
    # As if an older iwf had written this command, and git had then changed its line ends.
    manifest = json.loads(repo.read(MANIFEST))
    manifest["files"][".claude/commands/ralph-loop.md"] = hashlib.sha256(b"old\n").hexdigest()[:16]
    settings = json.loads(repo.read(SETTINGS))
    del settings["hooks"]["PostToolUse"]
    repo.write({
        MANIFEST: json.dumps(manifest),
        SETTINGS: json.dumps(settings),
        ".claude/commands/ralph-loop.md": "old\r\n",
        ".claude/rules/domain.md": "Prices are in cents.",
        CONFIG: "stack: {runtime: deno}",
    })  # fmt: skip
    (repo.path / ".claude/agents/ux-reviewer.md").unlink()
    assert actions(iwf.client.team.update(workspace=repo.path)) == {
        "agents/ux-reviewer.md": "keep",
        "commands/ralph-loop.md": "update",
        "rules/deno.md": "create",
        "rules/domain.md": "keep",
        "rules/node.md": "delete",
        "iwf-installed.json": "update",
    }
    assert not iwf.client.team.update(workspace=repo.path, dry_run=True).pending
    iwf.client.team.remove(workspace=repo.path)
    left = {str(p.relative_to(repo.path)) for p in repo.path.glob(".claude/**/*") if p.is_file()}
    assert left == {CONFIG, ".claude/rules/domain.md"}


def test_an_existing_configuration_is_used_as_it_is(iwf, repo):
    configure(repo, quality={"test_command": "true"})
    text = repo.read(CONFIG)
    with pytest.raises(Refusal, match="used as it is"):
        iwf.client.team.init(workspace=repo.path, test="false")
    assert iwf.client.team.init(workspace=repo.path, test="true").commands == {"test": "true"}
    assert repo.read(CONFIG) == text


def test_only_what_was_shown_is_carried_out(iwf, repo):
    configure(repo)
    seen = iwf.client.team.init(workspace=repo.path, dry_run=True).digest
    configure(repo, quality={"test_command": "surprise"})
    with pytest.raises(Refusal, match="changed since"):
        iwf.client.team.init(workspace=repo.path, seen=seen)


def test_the_commit_takes_none_of_the_users_work(iwf, repo):
    repo.write({"README.md": "staged"})
    repo.git("add", "README.md")
    for operation in (iwf.client.team.init, iwf.client.team.remove):
        operation(workspace=repo.path, commit=True)
        assert repo.git("status", "--porcelain") == "M  README.md"
    assert repo.git("ls-files") == "README.md"


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": {}}}', '{"env": null}'])
def test_settings_that_cannot_be_read_stop_everything(iwf, repo, text):
    repo.commit({SETTINGS: text})
    before = repo.fingerprint()
    with pytest.raises(Refusal, match=r"settings\.json cannot be read"):
        iwf.client.team.init(workspace=repo.path)
    assert repo.fingerprint() == before


def test_nothing_outside_the_folder_is_written_or_deleted(iwf, repo, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    readme = hashlib.sha256(repo.read("README.md").encode()).hexdigest()[:16]
    listed = dict.fromkeys(["README.md", ".claude/../README.md"], readme)
    repo.write({MANIFEST: json.dumps({"files": listed})})
    (repo.path / ".claude/agents").symlink_to(elsewhere)
    iwf.client.team.init(workspace=repo.path)
    iwf.client.team.remove(workspace=repo.path)
    assert repo.read("README.md")
    assert not list(elsewhere.iterdir())
