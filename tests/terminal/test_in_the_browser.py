from playwright.sync_api import expect

from tests.support.browser import PHONE


def test_typing_resizing_and_scrollback_after_a_reload(iwf, repo, visit):
    page = visit(iwf, f"?task={iwf.reviewed(repo, 'touch mine').id}&view=terminal")
    screen = page.locator(".xterm-rows")
    expect(page.get_by_label("Terminal input")).to_be_focused()
    page.keyboard.type("echo '<img src=x>' mi* $((6*7))\n")
    expect(screen).to_contain_text("<img src=x> mine 42")
    page.reload()
    expect(screen).to_contain_text("<img src=x> mine 42")
    rows = screen.locator("> div")
    before = rows.count()
    page.set_viewport_size({"width": 1440, "height": 600})
    expect(rows).not_to_have_count(before)
    page.get_by_label("Terminal input").focus()
    page.keyboard.type('echo "rows: $(stty size)"; exit 5\n')
    expect(screen).to_contain_text(f"rows: {rows.count()} ")
    expect(page.get_by_text("The shell ended with status 5.")).to_be_visible()
    page.keyboard.press("F6")
    expect(page.get_by_role("button", name="New shell")).to_be_focused()
    page.keyboard.press("Enter")
    expect(screen).not_to_contain_text("mine 42")


def test_the_keys_that_a_phone_lacks(iwf, repo, visit):
    page = visit(iwf, f"?task={iwf.reviewed(repo, 'true').id}&view=terminal", device=PHONE)
    screen = page.locator(".xterm-rows")
    page.locator(".xterm-screen").tap()
    page.keyboard.type("clear; stty raw -echo; echo go$((1+1)); cat -vt\n")
    expect(screen).to_contain_text("go2")
    for name in ("Esc", "Tab", "Up", "Left", "Ctrl"):
        page.get_by_role("button", name=name, exact=True).tap()
    page.keyboard.type("cc")
    expect(screen).to_contain_text("^[^I^[[A^[[D^Cc")
