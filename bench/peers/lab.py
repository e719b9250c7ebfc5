"""One product, alone in a namespace of which this is the first process. All ends with it."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import sync_playwright

from tests.support import browser
from tests.support.instance import GIT_CONFIG, eventually

HERE = Path(__file__).parent
AGENT = str(HERE / "agent.py")
STAND_IN = """#!/bin/sh
case "$*" in
  --version) exec echo "2.1.0 (Claude Code)" ;;
  *--append-system-prompt*) exec {python} -c 'import time; time.sleep(3600)' {agent} ;;
esac
: > {home}/began
exec {python} {agent} {home} "$@"
"""
BROWSER_OPTIONS = [
    "--disable-background-networking",
    "--disable-3d-apis",  # or a terminal draws its text on a canvas, where it cannot be read
]
LOAD_SECONDS = 60
SCRIPTS_RUN = "performance.getEntriesByType('navigation')[0].domContentLoadedEventStart"


class Lab:
    def __init__(self, kind, installed, sample):
        assert os.getpid() == 1 and list(psutil.net_if_addrs()) == ["lo"], "Not in a namespace"
        self.home = Path.home()
        # vibe-kanban puts its worktrees there, whatever its environment says.
        subprocess.run(["mount", "--bind", self.home, "/var/tmp"], check=True)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        subprocess.run(["git", "clone", "-q", sample, self.home / "repo"], check=True)
        self._write_programs()
        self.product = kind(installed, self.home, self.home / "repo")
        self.product.open()
        self._browser_processes = set()
        self.scripts_run = []
        """For each reload, the seconds until the page's libraries had run."""

    def _write_programs(self):
        """vibe-kanban runs Claude Code through npx, and Cline Kanban runs one more in a sidebar."""
        python = shlex.join([sys.executable, "-I", "-S"])
        places = {"agent": shlex.quote(AGENT), "home": shlex.quote(str(self.home))}
        agent = STAND_IN.format(python=python, **places)
        (self.home / "bin").mkdir()
        for name, text in {"claude": agent, "npx": agent, "xdg-open": "#!/bin/sh\n"}.items():
            (self.home / "bin" / name).write_text(text)
            (self.home / "bin" / name).chmod(0o755)

    def run_agent(self, title, **job):
        """The task, and the seconds from the request to its agent's first instruction."""
        (self.home / "job").write_text(json.dumps(job))
        began, done = self.home / "began", self.home / "done"
        done.unlink(missing_ok=True)
        task = self.product.add(title)
        asked = time.time()
        self.product.start(task)
        eventually(done.exists, 90)
        return task, began.stat().st_mtime - asked

    def processes(self):
        """All but this one, the browser and the agents."""
        drivers = [p for p in psutil.Process().children() if p.pid in self._browser_processes]
        others = {1, *(p.pid for driver in drivers for p in [driver, *driver.children(True)])}
        return [
            process
            for process in psutil.process_iter(["name", "cmdline"])
            if process.pid not in others
            and not process.info["name"].startswith("chrom")
            and AGENT not in (process.info["cmdline"] or ())
        ]

    def cpu_percent(self, seconds):
        """A child that ends meanwhile is counted with its parent, who waits for it."""

        def used():
            return sum(_figures(self.processes(), lambda process: sum(process.cpu_times()[:4])))

        before, start = used(), time.perf_counter()
        time.sleep(seconds)
        return 100 * max(0, used() - before) / (time.perf_counter() - start)

    def megabytes(self):
        """All that the server holds, and what its other processes do not share."""

        def held(process):
            memory = process.memory_full_info()
            return memory.rss if process.pid == self.product.server.pid else memory.uss

        return sum(_figures(self.processes(), held)) / 1e6

    def settle(self, seconds):
        """Until the product rests, if it ever does."""
        deadline = time.monotonic() + seconds
        while self.cpu_percent(0.5) > 10 and time.monotonic() < deadline:
            pass

    @contextmanager
    def page(self, through=None):
        """`through` is a relay. The address stays the server's, as Cline Kanban refuses others."""
        url = self.product.server.url
        target = urlsplit(through.url if through else url).netloc
        hosts = f"--host-resolver-rules=MAP {urlsplit(url).netloc} {target}, MAP * ~NOTFOUND"
        before = set(psutil.Process().children())
        with sync_playwright() as playwright:
            self._browser_processes = {p.pid for p in set(psutil.Process().children()) - before}
            path = next(filter(None, map(shutil.which, browser.NAMES)))
            chromium = playwright.chromium.launch(
                executable_path=path, args=[*BROWSER_OPTIONS, hosts]
            )
            context = chromium.new_context(base_url=url, **browser.DESK)
            context.set_default_timeout(LOAD_SECONDS * 1000)
            self.product.sign_in(page := context.new_page())
            yield page

    def load(self, page, path, wanted):
        """The first load, which fills the browser's cache: seconds until `wanted` shows."""
        watch = (HERE / "watch.js").read_text().replace("WANTED", wanted)
        page.add_init_script(watch + self.product.script)
        page.goto(path, wait_until="commit")
        return _shown(page)

    def reload_seconds(self, page, within=10):
        """The median of five reloads, or of as many as begin within that time."""
        times, deadline = [], time.monotonic() + within
        while len(times) < 5 and time.monotonic() < deadline:
            time.sleep(0.5)
            page.reload(wait_until="commit")
            times.append(_shown(page))
            self.scripts_run.append(page.evaluate(SCRIPTS_RUN) / 1000)
        return statistics.median(times), len(times)


def _shown(page):
    late = f"new Promise((_, fail) => setTimeout(fail, {LOAD_SECONDS}e3, 'It never showed'))"
    return page.evaluate(f"Promise.race([shown, {late}])") / 1000


def _figures(processes, read):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield read(process)
