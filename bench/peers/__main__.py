"""Give iwf and its peers the same work, and print the figures and their ratios as Markdown."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.support.instance import ROOT

from ..rig import generated_repo
from .install import VERSIONS, folder_of, install
from .products import PRODUCTS
from .table import markdown
from .trials import TRIALS

FILES, TRIAL_SECONDS = 5000, 150
NAMESPACE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]


def _attempt(name, trial, installed, sample):
    """Its figures, and what went wrong if anything did."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {"HOME": home, "TMPDIR": home, "LANG": "C.UTF-8"}
        env["PATH"] = f"{home}/bin:/usr/bin:/usr/sbin:/bin:/sbin"
        inside = [sys.executable, "-m", "bench.peers.trials", name, trial, installed, sample]
        command = [*NAMESPACE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *inside]
        piped = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, env=env, text=True, **piped) as process:
            try:
                output, errors = process.communicate(timeout=TRIAL_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                output, errors = process.communicate()[0], f"Not done in {TRIAL_SECONDS} s"
    fault = (errors[-2000:] or "It was killed") if process.returncode else ""
    return dict(map(json.loads, output.splitlines())), fault


@click.command(help=__doc__)
@click.option("--cache", type=Path, default=Path.home() / ".cache/iwf-peers", help="For installs.")
@click.option("--product", "products", multiple=True, type=click.Choice(list(PRODUCTS)))
@click.option("--trial", "trials", multiple=True, type=click.Choice(list(TRIALS)))
def main(cache, products, trials):
    cache, figures = cache.resolve(), {name: {} for name in products or PRODUCTS}
    for name in figures.keys() & VERSIONS:
        install(cache, name)
    with tempfile.TemporaryDirectory() as folder:
        sample = generated_repo(Path(folder, "sample"), FILES)
        sample.git("gc", "-q")
        # A trial for all products before the next, so that a busy spell hits them alike.
        for trial, name in ((trial, name) for trial in trials or TRIALS for name in figures):
            installed = folder_of(cache, name) if name in VERSIONS else ROOT
            for _ in range(2):
                start = time.monotonic()
                found, fault = _attempt(name, trial, installed, sample.path)
                figures[name] |= found
                said = ", ".join(f"{key} {value:.3g}" for key, value in found.items())
                took = time.monotonic() - start
                click.echo(f"{name}, {trial} ({took:.0f} s): {said} {fault}", err=True)
                if not fault or took > TRIAL_SECONDS:
                    break
    click.echo(markdown(figures))


main()
