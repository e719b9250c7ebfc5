"""Retake the pictures in docs/images from `iwf demo`: python -m scripts.screenshots"""

import io
import shutil
import tempfile

from PIL import Image

from iwf.client import Client
from iwf.client.server import running_server
from iwf.settings import Settings
from tests.support import browser
from tests.support.gestures import button
from tests.support.instance import ROOT, Instance, eventually

IMAGES = ROOT / "docs" / "images"
SCALE = 1.5
GAP = 48


def picture(page, ready):
    ready.first.wait_for()
    page.mouse.move(0, 0)
    page.wait_for_timeout(800)
    return Image.open(io.BytesIO(page.screenshot()))


def save(name, *pictures):
    width = sum(picture.width + GAP for picture in pictures) - GAP
    sheet = Image.new("RGBA", (width, pictures[0].height))
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (number * (picture.width + GAP), 0))
    sheet.save(IMAGES / f"{name}.png", optimize=True)


def plan_more(tasks):
    """Beside the demo's chain, one that is under way."""

    def add(title, command, *after):
        fields = {"workspace": "bakery", "after": [task.id for task in after], "start": True}
        return tasks.add(title, command=command, **fields)

    ovens = add("Model the ovens", "printf 'OVENS = 2\\nTRAYS = 6\\n' > ovens.py")
    schedule = add("Schedule the night bake", "echo Reading ovens.py; sleep 600", ovens)
    add("Alert when a tray is late", "true", schedule)
    tasks.merge(tasks.wait(ovens.id).id)
    tasks.add("Translate the price list", workspace="bakery")


def take(chromium, server, tasks):
    review, asking = (tasks.wait(task.id) for task in tasks.list()[:2])

    def visit(query, **options):
        return browser.signed_in(chromium, server, query, device_scale_factor=SCALE, **options)

    with visit(f"?task={asking.id}", device={"viewport": {"width": 1680, "height": 900}}) as page:
        page.locator(".strip [aria-pressed=true]").click()  # the graph, rather than the diff
        save("board", picture(page, button(page, "Detailed")))
    with visit(f"?screen=inbox&task={review.id}&view=diff", color_scheme="dark") as page:
        save("review", picture(page, page.locator(".added-line")))
    phones = []
    for query, ready in [
        ("", ".item"),
        (f"?task={asking.id}", ".question"),
        (f"?task={review.id}&view=diff", ".added-line"),
    ]:
        with visit(query, device=browser.PHONE) as page:
            phones.append(picture(page, page.locator(ready)))
    save("phone", *phones)


def main(folder):
    iwf = Instance(folder)
    settings = Settings(iwf.home / "demo")
    iwf.spawn("iwf", "demo", "--no-open")
    try:
        eventually(lambda: "Sign in" in iwf.log)
        tasks = Client(settings).task
        plan_more(tasks)
        with browser.chromium(next(filter(None, map(shutil.which, browser.NAMES)))) as chromium:
            take(chromium, running_server(settings), tasks)
    finally:
        iwf.run("stop", "--agents", "--yes", env={"IWF_HOME": str(settings.home)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
