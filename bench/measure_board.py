"""The board at 1,000 tasks, reloading on a slow line, clicks, and a phone that wakes."""

import shutil
import statistics
from contextlib import contextmanager

from tests.support import browser
from tests.support.gestures import button, card, spot
from tests.support.relay import relayed

from .rig import rig

TASKS, CHAIN = 1000, 5

# The time at which something first matches, in any shadow root, once its frame is painted.
WATCH = """
const roots = [];
const attach = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  roots.push(attach.call(this, options));
  return roots.at(-1);
};
window.painted = (selector) => new Promise((resolve) => {
  const there = (root) => root.querySelector(selector)?.checkVisibility();
  const look = () => roots.some(there)
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
window.usable = painted(".node, .question");
addEventListener("pointerup", (event) => (window.clicked = event.timeStamp), true);
"""
FRAMES = """() => {
  window.frames_ = [];
  const tick = (now) => frames_.push(now) && requestAnimationFrame(tick);
  requestAnimationFrame(tick);
}"""


@contextmanager
def page_on(chromium, server, query="", **options):
    with browser.signed_in(chromium, server, query, **options) as page:
        page.add_init_script(WATCH)
        page.get_by_role("main").wait_for()
        page.wait_for_timeout(500)
        yield page


def reload_seconds(page, runs=5):
    def once():
        page.reload()
        milliseconds = page.evaluate("usable")
        page.wait_for_timeout(300)
        return milliseconds / 1000

    return statistics.median(once() for _ in range(runs))


def frame_rate(page, start):
    """While the mouse drags from there, one move a frame."""
    page.mouse.move(*start)
    page.mouse.down()
    page.evaluate(FRAMES)
    page.mouse.move(start[0] - 200, start[1] - 100, steps=90)
    times = sorted(set(page.evaluate("frames_")))
    page.mouse.up()
    return f"{1000 * (len(times) - 1) / (times[-1] - times[0]):.0f} frames/s"


def click_ms(page, target, *selectors):
    page.evaluate("all => void (window.shown = Promise.all(all.map(painted)))", [*selectors])
    target.click()
    times = page.evaluate("async () => (await shown).map((time) => time - clicked)")
    return " / ".join(f"{time:.0f}" for time in times) + " ms"


def plan(iwf, repo, numbers):
    after = []
    for number in numbers:
        after = after if number % CHAIN else []
        after = [iwf.add(repo, f"Task {number}", start=False, command="true", after=after).id]


def slow_line(chromium, iwf):
    with relayed(iwf.server, 0.06, 10e6) as (line, server), page_on(chromium, server) as page:
        before = line.bytes_down
        seconds = reload_seconds(page)
        size = (line.bytes_down - before) / 5000
    yield "Reload at 10 Mbit/s and 60 ms, 20 tasks", f"{seconds:.2f} s, {size:.0f} kB"


def measure():
    path = next(filter(None, map(shutil.which, browser.NAMES)))
    with rig(files=1) as (iwf, repo), browser.chromium(path) as chromium:
        plan(iwf, repo, range(20))
        yield from slow_line(chromium, iwf)
        iwf.reviewed(repo, "true")  # something for the inbox to show
        with page_on(chromium, iwf.server) as page:
            yield "Board of 20 tasks: reload to usable", f"{reload_seconds(page):.2f} s"
        plan(iwf, repo, range(20, TASKS))
        with page_on(chromium, iwf.server) as page:
            yield f"Board of {TASKS:,} tasks: reload to usable", f"{reload_seconds(page):.2f} s"
            yield "  drag a card", frame_rate(page, spot(card(page, "Task 6")))
            x, y = spot(card(page, "Task 12"), 1.15, 0.1)
            yield "  pan", frame_rate(page, (x, y))
            opened = click_ms(page, card(page, "Task 12"), ".task-tab", "input.title")
            yield "  click on a card: response / its task", opened
            yield "  click to the inbox", click_ms(page, button(page, "Inbox"), ".item")
            button(page, "Board").click()
            button(page, "Fit view").click()
            page.locator(".plot canvas").first.wait_for()
            page.wait_for_timeout(500)
            yield "  pan with all in view", frame_rate(page, spot(page.locator(".surface")))
