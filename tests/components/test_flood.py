import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from iwf.api.events import Output
from tests.support.gestures import card

AGENTS, RATE, SECONDS = 8, 500, 60
TALKER = f"""
import time
start = time.monotonic()
for n in range({RATE * SECONDS}):
    print(f"{{n:08}} " + "x" * 70, flush=True)
    time.sleep(max(0, start + n / {RATE} - time.monotonic()))
"""


@pytest.mark.timeout(420)
def test_a_flood_of_output_loses_nothing_and_leaves_the_board_alive(own_iwf, repo, visit, tmp_path):
    iwf, script = own_iwf, tmp_path / "talker.py"
    script.write_text(TALKER)
    gate = tmp_path / "gate"
    command = f"'{sys.executable}' '{script}'; until [ -e '{gate}' ]; do sleep .1; done"
    tasks = [iwf.add(repo, f"Talker {n}", command=command, start=False) for n in range(AGENTS)]
    page = visit(iwf)
    expect(card(page, "Talker 0")).to_be_visible()
    server = psutil.Process(iwf.process.pid)
    for task in tasks:
        iwf.task.start(task.id)
    before = server.io_counters().write_bytes if sys.platform == "linux" else None

    card(page, "Talker 3").click()
    iwf.task.edit(tasks[7].id, title="Renamed")
    expect(card(page, "Renamed")).to_contain_text("Running")
    expect(page.get_by_role("log")).to_contain_text(f"{RATE * SECONDS - 1:08} x", timeout=240_000)
    gate.touch()
    for task in tasks:
        iwf.wait(task, "awaiting_review")
        assert [int(e.text[:8]) for e in iwf.events(task, Output)] == [*range(RATE * SECONDS)]

    output = AGENTS * RATE * SECONDS * 80
    assert "locked" not in iwf.log
    assert sum(file.stat().st_size for file in Path(iwf.home).glob("*.db*")) < 5_000_000
    if before is not None:
        written = server.io_counters().write_bytes - before
        assert written < 12 * output
