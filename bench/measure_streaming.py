import statistics

from .rig import cpu_percent, helpers_of, page_of, rig

AGENTS, SECONDS = 20, 10

# A line counts as shown once the frame that holds it has been painted.
WATCH = """log => {
  window.delays = [];
  new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    const stamps = added.map((node) => +node.textContent.split(" ")[1]).filter(Boolean);
    const note = () => delays.push(...stamps.map((stamp) => Date.now() - stamp));
    requestAnimationFrame(() => setTimeout(note));
  }).observe(log, { childList: true, subtree: true });
}"""


def measure():
    for rate in (0, 50):
        with rig() as (iwf, repo):
            tasks = [iwf.wait(iwf.add(repo, str(rate)), "running") for _ in range(AGENTS)]
            with page_of(iwf, f"?task={tasks[0].id}") as page:
                page.get_by_role("log").wait_for()
                page.wait_for_timeout(3000)
                page.get_by_role("log").evaluate(WATCH)
                cpu = cpu_percent(iwf, lambda: page.wait_for_timeout(SECONDS * 1000))
                delays = page.evaluate("delays")
            yield f"Server CPU, {AGENTS} agents at {rate} lines/s", f"{cpu:.1f} % of a core"
            if rate:
                cuts = statistics.quantiles(delays, n=20)
                yield "Line to pixels, p50 / p95", f"{cuts[9]:.0f} / {cuts[18]:.0f} ms"
                server, *supervisors = helpers_of(iwf)
                shared = sum(process.memory_full_info().uss for process in supervisors)
                yield (
                    "Memory, agents excluded",
                    f"{(server.memory_info().rss + shared) / 1e6:.0f} MB",
                )
