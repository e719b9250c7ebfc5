"""The same work at a usual size and at ten times that, through every interface."""

import json
import subprocess
import time
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from iwf.api import declarations
from iwf.client.fields import fields_of
from iwf.errors import Refusal

from .rig import page_of

# They wait for news, start agent CLIs or ask another service.
_NOT_PLAIN_READS = ("wait", "follow", "runtime.", "ticket.", "update.", "network.", "pr.")
_WORTH_A_LINE = 0.015
# A screen is complete at its last change before a pause. Clocks tick, but add no element.
_LAST_CHANGE = """
let last = 0;
const observer = new MutationObserver((changes) => {
  const adds = (change) => [...change.addedNodes].some((node) => node.nodeType === 1);
  if (changes.some(adds)) last = performance.now();
});
const attach = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attach.call(this, options);
  observer.observe(root, { childList: true, subtree: true });
  return root;
};
window.lastChange = () => last;
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    """Of the server and the commands that it ran."""


def compare(unit, sizes, scenario):
    """`scenario(size)` yields labels, each with a `Cost` or with megabytes."""
    small, large = (dict(scenario(size)) for size in sizes)
    yield f"{sizes[0]:,} / {sizes[1]:,} {unit}", ""
    pairs = {label: (small[label], b) for label, b in large.items() if label in small}
    for label, (a, b) in pairs.items():
        if not isinstance(b, Cost):
            yield f"  {label}", f"{a:.0f} / {b:.0f} MB"
        elif b.seconds > _WORTH_A_LINE or not label.startswith("read "):
            times = f"{1000 * a.seconds:,.0f} / {1000 * b.seconds:,.0f} ms"
            cpu = f"CPU {1000 * a.cpu:,.0f} / {1000 * b.cpu:,.0f} ms"
            yield f"  {label}", f"{times}, {b.seconds / a.seconds:.1f}x; {cpu}"
    reads = [b.seconds for label, (_, b) in pairs.items() if label.startswith("read ")]
    if quick := sum(seconds <= _WORTH_A_LINE for seconds in reads):
        yield f"  {quick} other reads", f"under {1000 * _WORTH_A_LINE:.0f} ms each"


def cpu_seconds(iwf):
    return sum(psutil.Process(iwf.process.pid).cpu_times()[:4])


def megabytes(iwf):
    return psutil.Process(iwf.process.pid).memory_info().rss / 1e6


def cost(iwf, action, runs=1, each=1):
    """Of the quickest run, divided among `each` things that one run does."""

    def once():
        cpu, start = cpu_seconds(iwf), time.perf_counter()
        action()
        return Cost((time.perf_counter() - start) / each, (cpu_seconds(iwf) - cpu) / each)

    return min(once() for _ in range(runs))


def rest(iwf):
    """Wait until the server and its git commands have nothing left to do."""
    server = psutil.Process(iwf.process.pid)
    while True:
        before = cpu_seconds(iwf)
        time.sleep(0.6)
        if cpu_seconds(iwf) - before < 0.03 and all(
            p.name() != "git" for p in server.children(True)
        ):
            return


def restart(iwf):
    start = time.perf_counter()
    iwf.restart()
    iwf.client.config.show()
    yield "restart to the first answer", Cost(time.perf_counter() - start, cpu_seconds(iwf))
    yield "  and then until it rests", cost(iwf, lambda: rest(iwf))
    yield "  memory then", megabytes(iwf)


def reads(iwf, group="task", **known):
    """Every operation that only reads and needs no more than the `known` fields, by the client.

    `id` is given only to the operations of `group`.
    """
    for name, declaration in sorted(declarations().items()):
        if declaration.method != "GET" or any(part in name for part in _NOT_PLAIN_READS):
            continue
        fields = fields_of(declaration)
        wanted = {field.name for field in fields if field.required or field.reads == "here"}
        if wanted <= known.keys() and (group == "task" or "id" not in wanted or group in name):
            values = {key: known[key] for key in wanted}
            try:
                call = lambda d=declaration, v=values: iwf.client.invoke(d, v)  # noqa: E731
                yield f"read {name}", cost(iwf, call, 2)
            except Refusal:  # it is about something else, such as a run
                continue


@contextmanager
def tool_server(iwf):
    """Gives a function that calls a tool of `iwf mcp`."""
    command = [iwf.python, "-P", "-m", "iwf", "mcp"]
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=iwf.env, text=True, **piped) as process:

        def ask(method, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=process.stdin, flush=True)
            result = json.loads(process.stdout.readline())["result"]
            assert not result.get("isError"), result

        client = {"name": "bench", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
        yield lambda name, fields: ask("tools/call", name=name.replace(".", "_"), arguments=fields)


def interfaces(iwf, name, **fields):
    """One reading operation by REST, MCP and the command line. `reads` has the client's time."""
    transport, request = iwf.client._transport, declarations()[name].parse(fields)
    prepared = transport.build(request, iwf.server)
    yield f"{name} by REST", cost(iwf, lambda: transport._http.send(prepared).raise_for_status(), 2)
    with tool_server(iwf) as call:
        yield f"{name} by MCP", cost(iwf, lambda: call(name, fields), 2)
    words = [*name.split("."), *fields.values()]
    yield f"iwf {' '.join(name.split('.'))}", cost(iwf, lambda: iwf.run(*words), 2)


def screens(iwf, **queries):
    """From a page load to each screen's being complete."""
    with page_of(iwf) as page:
        page.add_init_script(_LAST_CHANGE)
        page.get_by_role("main").wait_for()
        for name, query in queries.items():
            cpu, last = cpu_seconds(iwf), None
            page.goto(f"{iwf.server.url}/?{query}")
            page.get_by_role("main").wait_for()
            while last != (last := page.evaluate("lastChange()")):
                rest(iwf)
            yield f"page: {name}", Cost(last / 1000, cpu_seconds(iwf) - cpu)
