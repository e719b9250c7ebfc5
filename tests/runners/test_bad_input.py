import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.reliability.prelude import with_prelude
from tests.support.instance import eventually
from tests.support.programs import absent


def refused(machine):
    done = machine.run(*machine.arguments, check=False)
    assert done.returncode == 1
    return done.stderr


def altered(machine, code):
    """Have the runner's Python run `code` first."""
    (machine.folder / "sitecustomize.py").write_text(code)
    machine.env["PYTHONPATH"] = str(machine.folder)
    return machine


def test_without_a_runner_no_engine_is_needed_or_loaded(new_iwf, repo):
    iwf = new_iwf(IWF_NATS_BIN="no-such-nats", PYTHONPROFILEIMPORTTIME="1").start()
    iwf.reviewed(repo, ":")
    assert iwf.client.runner.list() == []
    loaded = {line.rpartition("|")[2].strip() for line in iwf.log.splitlines()}
    assert "iwf.runners.link" in loaded and not {"nats", "aiohttp"} & loaded
    with pytest.raises(Refusal, match="apt install nats-server"):
        iwf.client.runner.add("far")
    assert iwf.client.runner.list() == []


def test_a_runner_loads_neither_panel_nor_the_database():
    code = "import sys, iwf.cli.root, iwf.runners.machine.runner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"panel", "bokeh", "tornado", "sqlalchemy"} & set(loaded)


def test_names_and_tokens(hub, far, new_runner):
    for name, words in (("FAR", "already a runner"), ("any", "cannot be"), ("a b", "cannot be")):
        with pytest.raises(Refusal, match=words):
            hub.client.runner.add(name)
    token = far.env["IWF_RUNNER_TOKEN"]
    assert "wrong, or was revoked" in refused(new_runner(hub, "far", token=token[:-1]))
    assert "wrong token" in far.shown.problems[0] and "wrong token" in hub.log
    assert "wrong, or was revoked" in refused(new_runner(hub, "far", token=hub.server.token))
    assert "Use --name far" in refused(new_runner(hub, "other", token=token))
    assert "already connected" in refused(new_runner(hub, "far", token=f" {token}\r\n"))
    assert "A second runner" in far.shown.problems[0]
    assert "already runs on this machine" in refused(far)
    assert "not set to a token" in refused(new_runner(hub, "far", token=" "))
    assert "not the server's address" in refused(new_runner(hub, "far", token="x", url="desk:9000"))
    assert far.shown.state == "online"


def test_another_version_is_turned_away(hub, new_runner):
    old = altered(new_runner(hub, "old"), "import iwf; iwf.__version__ = '0.0.1'")
    assert "The runner has iwf 0.0.1" in refused(old)
    assert "The runner has iwf 0.0.1" in old.shown.problems[0]


def test_a_skewed_clock_is_named_and_harms_nothing(hub, new_runner, repo):
    code = "import time; real = time.time; time.time = lambda: real() - 7200"
    late = altered(new_runner(hub, "late"), code).start()
    assert "120 min behind" in late.log and "120 min behind" in late.shown.problems[0]
    line = "touch work; git add work; GIT_COMMITTER_DATE=2001-01-01T00:00 git commit -qm Old"
    hub.task.merge(hub.reviewed(repo, line, runner="late", max_silence=1).id)
    assert repo.read("work") == ""


@pytest.mark.parametrize("way", ["pack-objects", "unbundle"])
def test_a_corrupt_bundle_loses_nothing(hub, new_runner, repo, way):
    machine = new_runner(hub, f"flaky-{way}")
    broken, git = machine.folder / "broken", machine.folder / "bin" / "git"
    git.parent.mkdir()
    files = f"find {machine.data}/transfers -name bundle -o -name '*.pack'"
    spoil = f"for f in $({files}); do chmod u+w $f; truncate -s -25 $f; done"
    spoil = f'[ -e {broken} ] && case "$*" in *{way}*) {spoil};; esac'
    run = f'{shutil.which("git")} "$@"'
    steps = [f"{run} || exit", spoil, "exit 0"] if way == "pack-objects" else [spoil, run]
    git.write_text("\n".join(["#!/bin/sh", *steps]))
    git.chmod(0o755)
    broken.touch()
    machine.env["PATH"] = f"{git.parent}:{machine.env['PATH']}"
    task = hub.add(repo, command="[ -e work ] || echo $WHERE > work", runner=machine.start().name)
    assert "bundle of commits is corrupt" in hub.wait(task, "failed").error
    assert "bundle of commits is corrupt" in machine.log
    broken.unlink()
    hub.task.merge(hub.wait(hub.task.resume(task.id), "awaiting_review").id)
    assert repo.read("work") == f"{machine.name}\n"


def test_a_full_disk_holds_tasks_back(own_hub, new_runner, repo):
    iwf, small = own_hub, new_runner(own_hub, "small")
    small.home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=260m", "iwf", small.home]).returncode:
        absent("no small disk can be mounted")
    try:
        task = iwf.reviewed(repo, "echo x >> work", runner=small.start().name)
        filler = small.home / "filler"
        subprocess.run(["fallocate", "-l", "255m", filler], check=True)
        subprocess.run(f"cat /dev/zero >> {filler}", shell=True, capture_output=True)
        eventually(lambda: small.shown.problems and "Its disk is full" in small.log)
        held = iwf.add(repo, command=":", runner="small")
        assert "has a full disk" in held.waits_for
        error = iwf.wait(iwf.task.send(task.id, "Again"), "failed").error
        assert "On the runner small" in error
        assert Path(task.worktree, "work").read_text() == "x\n"
        filler.unlink()
        iwf.wait(held, "awaiting_review")
        iwf.task.merge(iwf.wait(iwf.task.resume(task.id), "awaiting_review").id)
        assert repo.read("work") == "x\nx\n"
    finally:
        small.close()
        subprocess.run(["umount", "-l", small.home])


def test_a_shallow_clone_and_odd_files_travel(hub, far, repo, tmp_path):
    repo.commit({"second": "2"})
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", tmp_path / "shallow")
    shallow = type(repo)(tmp_path / "shallow")
    line = r"""git log --oneline > log; printf 1 > "$(printf 'a\377\nb')"; ln -s /etc link
    rm second; mkdir second; touch second/x; chmod +x README.md
    echo secret > .gitignore; touch secret; git add -f secret"""
    hub.task.merge(hub.reviewed(shallow, line, runner="far").id)
    assert len(shallow.read("log").splitlines()) == 1
    modes = [line.split()[0] for line in shallow.git("ls-files", "--stage").splitlines()]
    assert modes == ["100644", "100755", "100644", "120000", "100644", "100644", "100644"]


@pytest.mark.parametrize("flood", ["seq -f %0999.0f 3000; sleep 600", "yes | head -n 400000"])
def test_output_past_the_limit_is_not_stored(new_hub, new_runner, repo, flood):
    code = "from iwf.runners import protocol; protocol.MAX_OUTPUT_BYTES = 10**6"
    iwf = with_prelude(new_hub(), code).start()
    altered(new_runner(iwf, "loud"), code).start()
    task = iwf.wait(iwf.add(repo, command=f"touch work; {flood}", runner="loud"), "failed")
    assert "1 MB of output" in task.error and task.files_changed == 1
    most = 300_000 if "yes" in flood else 1_300_000  # with the one message that passed the limit
    assert next(iwf.home.glob("launches/*/stdout")).stat().st_size < most


def test_a_record_that_a_power_cut_emptied_stops_no_start(own_hub, new_runner, repo):
    machine = new_runner(own_hub, "far").start()
    task = own_hub.reviewed(repo, "echo x >> work", runner="far")
    own_hub.kill()
    (own_hub.home / "mirrors" / f"{task.id}.json").write_bytes(b"")
    own_hub.start()
    own_hub.wait(own_hub.task.send(task.id, "Again"), "awaiting_review")
    assert (machine.twin(task) / "work").read_text() == "x\nx\n"


def test_large_work_passes_through_the_memory_of_neither_side(own_hub, new_runner, repo):
    machine = new_runner(own_hub, "far").start()
    own_hub.reviewed(repo, "head -c 9 /dev/urandom > small", runner="far")

    def peaks():
        files = (Path(f"/proc/{side.process.pid}/status") for side in (own_hub, machine))
        return [int(re.search(r"VmHWM:\s*(\d+)", file.read_text())[1]) for file in files]

    before, line = peaks(), "head -c 60000000 /dev/urandom > ../large; mv ../large ."
    assert own_hub.reviewed(repo, line, runner="far").files_changed == 1
    assert all(new - old < 30_000 for old, new in zip(before, peaks(), strict=True))
    assert not [*own_hub.home.glob("transfers/*"), *machine.data.glob("transfers/*")]
