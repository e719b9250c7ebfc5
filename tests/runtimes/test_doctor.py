"""What the doctor says of CLIs that are logged out, broken or absent."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from iwf.errors import Refusal
from tests.support.instance import Instance
from tests.support.programs import agent_environment

LOGGED_OUT = {
    "claude": "claude",
    "codex": "codex login",
    "gemini": "GEMINI_API_KEY",
    "pi": "/login",
}


@pytest.fixture(scope="module")
def iwf(tmp_path_factory, model_port):
    """Its CLIs still point at the scripted model, but have no keys."""
    instance = Instance(tmp_path_factory.mktemp("doctor"))
    for name in LOGGED_OUT:
        instance.env |= agent_environment(name, instance.folder, model_port)
    instance.env = {name: value for name, value in instance.env.items() if not name.endswith("KEY")}
    home = Path(instance.env["HOME"])
    (home / ".pi" / "agent" / "models.json").unlink()
    config = home / ".codex" / "config.toml"
    config.write_text(
        config.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true")
    )
    (broken := instance.folder / "opencode").write_text("#!/bin/sh\necho 'no libc' >&2; exit 127")
    broken.chmod(0o755)
    instance.env["IWF_OPENCODE_BIN"] = str(broken)
    yield instance.start()
    instance.close()
    assert "Traceback" not in instance.log, instance.log


def test_the_command_gives_each_its_remedy(iwf):
    found = {finding["name"]: finding for finding in iwf.json("doctor")}
    for name, remedy in LOGGED_OUT.items():
        assert "not logged in" in found[name]["detail"] and remedy in found[name]["remedy"]
    assert "claude, 2.1.358" in found["claude"]["detail"]
    assert "code 127. no libc" in found["opencode"]["detail"]
    assert (found["cursor"]["status"], found["agents"]["status"]) == ("absent", "warning")


@pytest.mark.parametrize("name", LOGGED_OUT)
def test_a_task_on_a_logged_out_cli_fails_with_the_remedy(iwf, repo, name):
    task = iwf.wait(iwf.add(repo, runtime=name, finish=True), "failed")
    assert LOGGED_OUT[name] in task.error.splitlines()[-1]


def test_the_settings_page_shows_the_same(iwf, visit, repo):
    iwf.client.workspace.add(repo.path)
    page = visit(iwf, "?screen=settings&section=agents")
    card = page.get_by_role("region", name="Agent CLIs")
    for label, words in (
        ("Codex", "0.177.4Not logged in"),
        ("OpenCode", "no libc"),
        ("Cursor", "Not installed"),
    ):
        expect(card.get_by_role("region", name=label)).to_contain_text(words, timeout=60_000)
    with pytest.raises(Refusal, match="no libc"):
        iwf.client.runtime.models("opencode")
