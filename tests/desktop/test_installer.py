import os
import platform
import subprocess
from pathlib import Path

import psutil
import pytest

from iwf.client.server import running_server
from tests.support.instance import eventually
from tests.support.programs import absent
from tests.support.releases import release_server


@pytest.fixture
def installer():
    path = os.environ.get("IWF_INSTALLER")
    return Path(path).resolve() if path else absent("IWF_INSTALLER names no built installer")


@pytest.mark.timeout(600)
def test_it_installs_runs_a_task_opens_a_window_and_updates(installer, new_iwf, repo, display):
    with release_server() as releases:
        iwf = new_iwf(IWF_RELEASES_URL=f"{releases.url}/latest", IWF_UPDATE_CHECK="off")
        user = Path(iwf.env["HOME"])

        def run(*command):
            return subprocess.run(
                command, env=iwf.env, cwd=repo.path, capture_output=True, text=True
            )

        def installed(*args):
            done = run(user / ".local/bin/iwf", *args)
            assert done.returncode == 0, done.stderr
            return done.stdout

        (cut := iwf.folder / "cut.run").write_bytes(installer.read_bytes()[:1_000_000])
        assert "is corrupt" in run("sh", cut).stderr and not (user / ".local").exists()
        assert "is installed" in run("sh", installer).stdout
        assert "Exec=" in (user / ".local/share/applications/iwf.desktop").read_text()

        task_id = installed("task", "add", "Please ask", "--runtime", "demo", "--start").split()[0]
        installed("task", "wait", task_id)
        first = psutil.Process(iwf.server.pid)
        assert Path(first.exe()).is_relative_to(user)
        mapped = {part.path for part in first.memory_maps()}
        assert not [path for path in mapped if "python3" in path and str(user) not in path]

        releases.publish("v99", f"iwf-99-linux-{platform.machine()}.run", installer.read_bytes())
        assert "iwf 99 is installed" in installed("update", "install", "--yes")
        assert running_server(iwf.settings).pid != first.pid

    installed("task", "answer", task_id, "Brief")
    installed("task", "wait", task_id)
    installed("task", "merge", task_id, "--yes")
    assert "Please ask" in repo.git("log", "-3", "--format=%s")

    display.start(user / ".local/bin/iwf", "desktop", env=iwf.env | display.env)
    eventually(lambda: any(d.used_at > d.paired_at for d in iwf.client.device.list()), 90)
    assert display.windows("--name", "iwf$")
