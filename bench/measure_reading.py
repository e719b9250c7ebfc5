"""How soon a diff and a log show, tiny and huge, after a reload and from an open page."""

import json
import statistics
import time
from pathlib import Path

from .rig import median_seconds, page_of, rig

RUNS = 5
EVENTS = 50_000

# Views draw inside shadow roots, which only a search through all of them can see into.
PAINTED = """
const roots = [];
const attach = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  roots.push(attach.call(this, options));
  return roots.at(-1);
};
window.painted = (selector, text) => new Promise((done) => {
  const shows = (node) => node.textContent.includes(text) && node.checkVisibility();
  const look = () => roots.some((root) => [...root.querySelectorAll(selector)].some(shows))
    ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
if (sessionStorage.wanted) window.loaded = painted(...JSON.parse(sessionStorage.wanted));
"""
NAVIGATE = """async ([detail, wanted]) => {
  const start = performance.now();
  dispatchEvent(new CustomEvent("iwf-navigate", { detail }));
  return (await painted(...wanted)) - start;
}"""


def _reload_ms(page, wanted):
    page.evaluate("wanted => { sessionStorage.wanted = wanted }", json.dumps(wanted))
    page.reload(wait_until="commit")
    page.wait_for_function("window.loaded")
    return page.evaluate("loaded")


def _compare(page, view, cases):
    """`cases` are labels, tasks, and the selector and text that show each one."""
    opens, reloads = ({label: [] for label, *_ in cases} for _ in range(2))
    for _ in range(RUNS):
        for label, task, *wanted in cases:
            page.wait_for_timeout(200)
            opens[label].append(page.evaluate(NAVIGATE, [{"task": task.id, "view": view}, wanted]))
            reloads[label].append(_reload_ms(page, wanted))
    for label in opens:
        reload, opened = (statistics.median(times[label]) for times in (reloads, opens))
        yield f"{label}: reload / from an open page", f"{reload:.0f} / {opened:.0f} ms"


def measure():
    with rig(files=500) as (iwf, repo):
        edit = "sed -i.old '1,20s/value/huge/' pkg*/*.py; rm pkg*/*.old"
        huge, tiny = iwf.reviewed(repo, edit), iwf.reviewed(repo, "echo tiny >> pkg0/file0.py")
        long = iwf.reviewed(repo, f"seq -f 'long %g' {EVENTS}")
        short = iwf.reviewed(repo, "seq -f 'short %g' 5")
        with page_of(iwf, f"?task={short.id}") as page:
            page.add_init_script(PAINTED)
            _reload_ms(page, [".event", "short 5"])
            logs = [
                (f"Log of {EVENTS:,} events, last line", long, ".event", f"long {EVENTS}"),
                ("Log of 5 events, last line", short, ".event", "short 5"),
            ]
            yield from _compare(page, "console", logs)
            diffs = [
                ("Diff of 500 files and 20,000 lines, first hunk", huge, ".added-line", "huge"),
                ("Diff of one line", tiny, ".added-line", "tiny"),
            ]
            yield from _compare(page, "diff", diffs)
            delays = []
            for number in range(RUNS):
                page.wait_for_timeout(500)
                start = time.perf_counter()
                Path(tiny.worktree, "new.txt").write_text(f"edit {number}\n")
                page.evaluate("text => painted('.added-line', text)", f"edit {number}")
                delays.append(time.perf_counter() - start)
            yield "An edit on disk to the live diff", f"{1000 * statistics.median(delays):.0f} ms"
        searched = median_seconds(lambda: iwf.client.log.search("absent", id=long.id), RUNS)
        yield f"Search through {EVENTS:,} events", f"{1000 * searched:.0f} ms"
