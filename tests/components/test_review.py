import base64
import hashlib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE
from tests.support.gestures import button
from tests.support.instance import eventually
from tests.support.repo import Repo

HTML = "<img src=x onerror=alert(1)>"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def file_of(page, path):
    return page.locator(".file", has=page.get_by_label(f"Viewed {path}", exact=True))


def open_diff(visit, iwf, task, **options):
    page = visit(iwf, f"?task={task.id}&view=diff", **options)
    expect(page.get_by_label("Which changes")).to_be_visible()
    return page


def open_tree(page):
    expect(page.locator(".file").first).to_be_visible()
    if not page.get_by_role("tree").is_visible():
        button(page, "File tree (t)").click()
    return page.get_by_role("tree")


def test_unusual_names_and_html_are_shown_as_they_are(iwf, repo, visit):
    repo.commit({"old name": "a\nb\nc\n", "-gone 'é'": "was here\n"})
    task = iwf.reviewed(repo, "mv 'old name' '新 \"名\"'; rm ./-gone*")
    added = ["--help", "__proto__", "a\tb", "café", HTML]
    Repo(task.worktree).write({name: f"{HTML} {n}\u202e\n" for n, name in enumerate(added)})
    page = open_diff(visit, iwf, task)
    expect(page.locator(".file")).to_have_count(7)
    assert sorted(page.locator(".file .path").all_text_contents()) == sorted(
        [*added, "-gone 'é'", 'old name → 新 "名"']
    )
    for number, name in enumerate(added):
        expect(file_of(page, name).locator(".added-line")).to_have_text(f"{HTML} {number}‹U+202E›")
    expect(file_of(page, "-gone 'é'").locator(".removed-line")).to_have_text("was here")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_two_thousand_files_and_a_huge_lock_file(iwf, repo, visit, device):
    many = "mkdir src; for n in $(seq 1001 2999); do echo file $n > src/$n; done"
    task = iwf.reviewed(repo, f"{many}; seq 50000 > Cargo.lock")
    page = open_diff(visit, iwf, task, device=device)
    expect(page.get_by_text("2,000 files")).to_be_visible()
    expect(page.locator(".added-line").first).to_have_text("file 1001")
    assert page.locator(".file").count() < 100
    lock = file_of(page, "Cargo.lock")
    lock.get_by_role("button", name="lock file").click()
    lock.get_by_role("button", name="Show more of 49,600 lines").click()
    expect(lock.locator(".added-line")).to_have_count(2400)
    tree = open_tree(page)
    tree.press("End")
    tree.get_by_role("treeitem", name="2999").click()
    expect(page.get_by_text("file 2999")).to_be_in_viewport()


def test_a_video_an_image_and_latin_1(iwf, repo, visit):
    task = iwf.reviewed(repo, r"head -c 200000000 /dev/zero > film.mp4; printf 'caf\351\n' > old")
    Path(task.worktree, "dot.png").write_bytes(PIXEL)
    iwf.task.finish(task.id)
    page = open_diff(visit, iwf, task)
    expect(file_of(page, "film.mp4")).to_contain_text("A binary file")
    expect(file_of(page, "old").locator(".added-line")).to_have_text("café")
    expect(file_of(page, "dot.png").get_by_role("img")).to_have_js_property("naturalWidth", 1)
    button(page, "Merge into main").click()
    iwf.wait(task, "merged")
    assert (repo.path / "old").read_bytes() == b"caf\xe9\n"
    with (repo.path / "film.mp4").open("rb") as film:
        assert (
            hashlib.file_digest(film, "sha1").digest() == hashlib.sha1(bytes(200_000_000)).digest()
        )
    (repo.path / "film.mp4").unlink()


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_comments_outlast_a_reload_and_reach_the_agent(iwf, repo, visit, device, tmp_path):
    work = (
        f"if test -e a; then cat > {tmp_path}/heard; echo better >> a; else seq 5 | tee a > b; fi"
    )
    task = iwf.reviewed(repo, work)
    page = open_diff(visit, iwf, task, device=device)
    for line, text in [(2, HTML), (4, "Why four?")]:
        if device is PHONE:
            file_of(page, "a").locator(".added-line").nth(line - 1).tap()
        else:
            button(file_of(page, "a"), f"Comment on line {line}").click()
        page.get_by_role("textbox", name="Comment").fill(text)
        if line == 4:
            page.reload()  # one that is half written outlasts it too
        button(page, "Add comment").click()
        expect(page.locator(".comment p").last).to_have_text(text)
    for path in "ab":
        page.get_by_label(f"Viewed {path}", exact=True).check()
    eventually(lambda: len(iwf.task.viewed(task.id)) == 2)
    page.reload()
    expect(page.get_by_text("2 of 2 files viewed")).to_be_visible()
    button(page, "Send review").click()
    button(page, "Send to the agent").click()
    expect(page.locator(".added-line").last).to_have_text("better")
    expect(page.get_by_text("1 of 2 files viewed")).to_be_visible()
    assert f"a:2\n> 2\n{HTML}\n\na:4\n> 4\nWhy four?" in (tmp_path / "heard").read_text()
    page.get_by_label("Which changes").select_option("Last turn")
    expect(page.locator(".added-line")).to_have_text(["better"])
    expect(button(page, "Merge into main")).to_be_in_viewport(ratio=1)
    button(page, "Merge into main").click()
    iwf.wait(task, "merged")
    assert repo.read("a").endswith("5\nbetter\n")


def test_merge_takes_only_the_version_that_is_shown(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo more >> a")
    iwf.task.send(task.id, "Again")
    iwf.wait(task, "awaiting_review")
    page = visit(iwf, f"?task={task.id}&view=diff&turn=1")
    expect(page.locator(".added-line")).to_have_text(["more"])
    button(page, "Merge into main").click()
    expect(page.get_by_role("alert")).to_contain_text("have changed since")
    assert not (repo.path / "a").exists()


def test_the_diff_is_live_and_takes_no_lock(iwf, repo, visit):
    task = iwf.wait(iwf.add(repo, command="sleep 600"), "running")
    page = open_diff(visit, iwf, task)
    expect(page.get_by_text("No changes")).to_be_visible()
    worktree = Repo(task.worktree)
    for number in range(100):
        worktree.commit({"deep/er/count": f"{number}\n"})
    expect(page.locator(".added-line")).to_have_text(["99"])
    lock = Path(worktree.git("rev-parse", "--absolute-git-dir"), "index.lock")
    lock.touch()
    worktree.write({"deep/er/count": "while locked\n"})
    expect(page.locator(".added-line")).to_have_text(["while locked"])
    lock.unlink()
    iwf.task.discard(task.id)


def test_a_whole_review_by_keyboard(iwf, repo, visit):
    numbers = "".join(f"line {n}\n" for n in range(1, 101))
    repo.commit({"a": numbers, "b": "x\n"})
    task = iwf.reviewed(repo, "sed -i.old 's/^line 50$/row 50/' a; rm a.old; echo ' x' > b")
    page = open_diff(visit, iwf, task)
    expect(file_of(page, "a").locator(".changed")).to_have_text(["line", "row"])
    page.get_by_role("button", name="46 unchanged lines").press("Enter")
    expect(file_of(page, "a").locator(".line").first).to_have_text("line 1")
    button(page, "Show the next 20 lines").press("Enter")
    expect(file_of(page, "a").locator(".line").last).to_have_text("line 73")
    page.keyboard.press("s")
    expect(page.locator(".pair", has_text="row 50").locator(".line")).to_have_text(
        ["line 50", "row 50"]
    )
    page.keyboard.press("v")
    expect(page.get_by_label("Viewed a", exact=True)).to_be_checked()
    expect(page.get_by_label("Changes", exact=True)).to_be_focused()
    expect(file_of(page, "b").locator(".pair")).to_be_visible()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("textbox", name="Comment")).to_be_focused()
    page.keyboard.type("No spaces, please")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment p")).to_be_visible()
    expect(page.get_by_role("textbox", name="Comment")).to_have_count(0)
    assert [(c.path, c.side, c.line) for c in iwf.task.comments(task.id)] == [("b", "new", 1)]
    page.keyboard.press("w")
    expect(file_of(page, "b")).to_contain_text("Only whitespace")
    expect(page.locator(".comment p")).to_be_visible()
    page.keyboard.press("Shift+R")
    expect(page.get_by_label("Summary")).to_be_focused()
    page.keyboard.press("Control+Enter")
    eventually(lambda: iwf.task.show(task.id).turns == 2)


def test_an_edit_by_hand_is_new_since_the_last_look_and_can_be_merged(iwf, repo, visit):
    task = iwf.reviewed(repo, "echo first > a")
    page = open_diff(visit, iwf, task)
    expect(page.locator(".added-line")).to_have_text(["first"])
    page.wait_for_timeout(1500)  # a look takes a second
    page.get_by_label("Which changes").select_option("Since I last looked")
    expect(page.locator(".added-line")).to_have_text(["first"])
    Path(task.worktree, "b").write_text("second\n")
    expect(page.locator(".added-line")).to_have_text(["second"])
    button(page, "Finish").click()
    button(page, "Merge into main").click()
    iwf.wait(task, "merged")
    assert repo.read("b") == "second\n"
