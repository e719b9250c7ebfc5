"""The work that every product is given. Each trial yields named figures."""

import json
import os
import statistics
import sys
import time
from pathlib import Path

from tests.support.relay import relayed

from ..rig import command_seconds
from .lab import Lab
from .products import PRODUCTS, Iwf

AGENTS, TIMED_STARTS, RATE, SECONDS = 20, 5, 50, 8


def agents(lab):
    started = []
    for number in range(AGENTS):
        if number < TIMED_STARTS:
            time.sleep(0.5)
            lab.settle(3)
        # Only the watched agent's times are read, and not those on the others' cards.
        started.append(lab.run_agent(f"Agent {number}", rate=RATE, mark="on" if number else "at"))
    yield "start", 1000 * statistics.median(seconds for _, seconds in started[:TIMED_STARTS])
    with lab.page() as page:
        lab.load(page, lab.product.log(started[0][0]), "lastline")
        time.sleep(10)  # what the starts and the sign-in have set going is over by then
        yield "silent_cpu", lab.cpu_percent(2 * SECONDS)
        page.evaluate(lab.product.follow_script)
        (lab.home / "talk").touch()
        time.sleep(2)
        page.evaluate("delays = []")
        yield "talking_cpu", lab.cpu_percent(SECONDS)
        delays = page.evaluate("delays")
        yield "memory", lab.megabytes()
        yield "usual_latency", statistics.median(delays)
        yield "latency", statistics.quantiles(delays, n=20)[-1]


def log(lab):
    task, _ = lab.run_agent("Log", lines=50_000)
    lab.settle(10)
    with lab.page() as page:
        lab.load(page, lab.product.log(task), "lastline")
        yield "log", lab.reload_seconds(page)[0]
        if isinstance(lab.product, Iwf):
            yield "log_floor", statistics.median(lab.scripts_run)


def diff(lab):
    if lab.product.has_diff:
        task, _ = lab.run_agent("Diff", files=500)
        lab.settle(5)
        with lab.page() as page:
            lab.load(page, lab.product.diff(task), r"edited_\d")
            yield "diff", lab.reload_seconds(page)[0]


def slow_line(lab):
    lab.product.fill(f"Card {number}" for number in range(20))
    with relayed(lab.product.server, 0.06, 10e6) as (line, server), lab.page(server) as page:
        lab.load(page, lab.product.board, r"Card \d")
        time.sleep(1)
        before = line.bytes_down
        seconds, reloads = lab.reload_seconds(page)
        time.sleep(0.5)
        yield "slow_reload", seconds
        yield "reload_size", (line.bytes_down - before) / reloads / 1000


def board(lab):
    lab.product.fill(f"Card {number}" for number in range(1000))
    lab.settle(3)
    with lab.page() as page:
        lab.load(page, lab.product.board, r"Card \d")
        yield "board", lab.reload_seconds(page)[0]
    if isinstance(lab.product, Iwf):
        took, floor = command_seconds(lab.product.iwf, "task", "list")
        yield "command", took
        yield "command_floor", floor


TRIALS = {trial.__name__: trial for trial in (agents, log, diff, slow_line, board)}

if __name__ == "__main__":
    product, trial, installed, sample = sys.argv[1:]
    for figure in TRIALS[trial](Lab(PRODUCTS[product], Path(installed), sample)):
        print(json.dumps(figure), flush=True)
    os._exit(0)
