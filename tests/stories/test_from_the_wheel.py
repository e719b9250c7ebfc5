import os
import shutil
import signal
import subprocess
import sys

import pytest

from iwf.api.events import Text
from tests.support.instance import ROOT, eventually
from tests.support.programs import absent, claude_environment


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The Python of a clean environment that has only the wheel and its dependencies."""
    uv = shutil.which("uv", path=f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}") or absent(
        "uv is not installed"
    )
    folder = tmp_path_factory.mktemp("wheel")
    left_out = shutil.ignore_patterns(".*", "node_modules", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=left_out)
    python = folder / "venv" / "bin" / "python"
    subprocess.run([uv, "build", "-q", "--wheel", "-o", folder, source], check=True)
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run([*install, "-c", ROOT / "constraints.txt", *folder.glob("*.whl")], check=True)
    shutil.rmtree(source)
    return python


@pytest.mark.timeout(900)
def test_the_main_job_by_commands_alone(installed, new_iwf, model_port, story, visit):
    iwf = new_iwf(python=installed)
    iwf.env |= claude_environment(iwf.folder, model_port)

    def task(*args):
        return iwf.json("task", *args, cwd=story.clone.path)

    first, second = (task("add", prompt, "--start")["id"] for prompt in (story.asks, story.runs))
    third = task("add", story.joins, "--after", first, "--after", second)["id"]
    assert task("wait", first)["question"]["options"] == ["Red", "Blue"]
    task("answer", first, "Blue")
    assert "second.txt" in task("wait", second)["question"]["text"]
    task("answer", second, "allow")
    eventually(lambda: any(isinstance(event, Text) for event in iwf.client.events(second)))
    os.kill(iwf.json("status")["pid"], signal.SIGKILL)
    eventually(lambda: iwf.run("status", check=False).returncode)

    for key, line in ((first, "+one"), (second, "+two")):
        assert task("wait", key)["state"] == "idle"
        assert task("finish", key)["state"] == "awaiting_review"
        assert line in iwf.run("task", "diff", key).stdout
        assert task("show", third)["state"] == "todo"
        assert task("merge", key)["state"] == "merged"
    assert task("wait", third)["state"] == "idle"
    story.check(iwf, first, second, third)
    visit(iwf, f"?task={first}&view=diff").get_by_role("button", name="first.txt added").wait_for()
