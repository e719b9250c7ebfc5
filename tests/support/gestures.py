"""What a hand does on the page."""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, title):
    return page.locator(".node, .loose-card", has=page.get_by_text(title, exact=True))


def spot(locator, x=0.5, y=0.5):
    """A point in the element, in fractions of its size."""
    locator.wait_for()
    box = locator.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()


def swipe(page, *fingers):
    """Each finger is a start and an end."""
    session = page.context.new_cdp_session(page)
    for step in range(7):
        points = [
            {"id": n, "x": x0 + (x1 - x0) * step / 6, "y": y0 + (y1 - y0) * step / 6}
            for n, ((x0, y0), (x1, y1)) in enumerate(fingers)
        ]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_timeout(150)  # lifting at speed would be a fling, which swallows the next tap
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drop_files(page, target, *paths):
    """As from the file manager: the browser itself makes the events."""
    session = page.context.new_cdp_session(page)
    x, y = spot(target)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
