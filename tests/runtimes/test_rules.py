"""The rules that all codecs share, without a CLI."""

from datetime import UTC, datetime

import pytest

from iwf.agents.codec import Start
from iwf.agents.runtimes.codex_items import tool_call
from iwf.agents.runtimes.dialogue import Dialogue
from iwf.agents.runtimes.failures import failure, reset_time
from iwf.agents.runtimes.instructions import instructions
from iwf.agents.runtimes.permissions import needs_no_asking, only_reads_the_project
from iwf.api.events import Edit, ToolCall
from iwf.api.task import Task

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Please try again in 20s.", 20),
        ("Please retry in 1.5s", 1.5),
        ("Try again in 250ms", 0.25),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("Try again in 2 days 3 hours 4 minutes.", 183_840),
        ("You've hit your limit · resets 3pm (Europe/Berlin)", 7200),
        ("resets 11:30am (UTC)", 84_600),
        ("resets 3pm (Nowhere/Land)", None),
        ("Too many requests", None),
    ],
)
def test_the_reset_time_is_read_from_the_message(text, seconds):
    assert reset_time(text, NOON) == (seconds and NOON + seconds)


@pytest.mark.parametrize(
    ("reason", "outcome", "error"),
    [
        ("RESOURCE_EXHAUSTED", "rate_limited", "RESOURCE_EXHAUSTED"),
        ("401 bad key", "failed", "401 bad key\nLog in."),
        ("prompt is too long: 204291 tokens", "failed", "prompt is too long: 204291 tokens"),
    ],
)
def test_failures_are_told_apart(reason, outcome, error):
    ended = failure(reason, "Log in.")
    assert (ended.outcome, ended.error) == (outcome, error)


@pytest.mark.parametrize(
    ("paths", "unasked"),
    [
        (["a.txt", "new/folder/b.txt", ".github/ci.yml"], True),
        (["a.txt", "../beside.txt"], False),
        (["../tree-2/a.txt"], False),
        (["link/a.txt"], False),
        (["link/../a.txt"], False),
        (["~/a.txt"], False),
        ([".git"], False),
        ([".Claude/settings.json"], False),
        (["sub/opencode.json"], False),
        ([], False),
    ],
)
def test_only_edits_of_the_projects_files_go_unasked(tmp_path, paths, unasked):
    (tree := tmp_path / "tree").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tree / "link").symlink_to(tmp_path / "elsewhere")
    codec, edit = Dialogue(worktree=str(tree), cwd=str(tree)), ToolCall("", "Edit", kind="edit")
    assert needs_no_asking(codec, edit, paths) is unasked
    assert not needs_no_asking(codec, ToolCall("", "Shell", kind="run"), paths)
    for codec.level in ("plan", "ask"):
        assert not needs_no_asking(codec, edit, paths)


def test_agents_md_is_read_down_to_the_folder_but_not_through_a_link_out(tmp_path):
    (deep := tmp_path / "tree" / "a" / "b").mkdir(parents=True)
    (tmp_path / "AGENTS.md").write_text("outside")
    (tmp_path / "tree" / "AGENTS.md").write_text("top\r\n", encoding="utf-16")
    (deep.parent / "AGENTS.md").symlink_to(tmp_path / "AGENTS.md")
    (deep / "AGENTS.md").write_text("deep")
    task = Task(id="", title="", workspace="", base="", worktree=str(tmp_path / "tree"))
    start = Start(task, "", "", tmp_path, instructions="role", folder=str(deep))
    assert instructions(start, agents_md=True).split("\n\n") == [
        *("# AGENTS.md of this project", "top", "# a/b/AGENTS.md of this project", "deep", "role")
    ]


def test_each_hunk_of_a_codex_patch_is_an_edit():
    diff = "@@ -1,2 +1,2 @@\n keep\n-old\n+new\n@@ -9 +9,0 @@\n--- gone\n\\ No newline\n"
    change = {"path": "/w/a.sql", "kind": {"type": "update", "move_path": None}, "diff": diff}
    call = tool_call({"id": "1", "type": "fileChange", "changes": [change]}, "/w")
    assert call.edits == [
        Edit("a.sql", "keep\nold\n", "keep\nnew\n"),
        Edit("a.sql", "-- gone\n", ""),
    ]


READING = [
    "cat a.txt",
    "sed -n '1,200p' src/a.py && nl -ba b.py | sed -n '5,$p'",
    "rg -n \"one\\|two words\" src -g '*.py' 2>/dev/null | head -20",
    "git status --short; git diff HEAD~1 -- a.txt",
    "find . -maxdepth 2 -name '*.md'",
    "cat ../attached/notes.txt",
    "grep -rnE -A3 'a|b' --include='*.py' . && ls -la && tail -n +5 a && wc -l a",
    "rg --files --hidden --glob='src/*.py'",
    "git log --oneline -n5 --format='%h %s' -S word && git blame -L1,20 a",
]
DOING_MORE = [
    *(
        "",
        "make",
        "./cat a",
        "X=1 cat a",
        "cat a > b",
        "cat a; rm a",
        "cat a & rm a",
        "cat a\nrm a",
    ),
    *(
        "cat $(rm a)",
        'cat "`rm a`"',
        'cat "$HOME/a"',
        "cat <(rm a)",
        "rg x *",
        "cat 'a",
        "cat a |& sh",
    ),
    *("cat /etc/passwd", "cat ~/a", "cat ../a", "cat link/a", "grep -f/etc/passwd a"),
    *(
        "sed -i 1d a",
        "sed -n '1w b' a",
        "sed -n 1p -i a",
        "rg --pre sh x",
        "rg '--pre=sh' x",
        "rg -nz x",
    ),
    *("find . -delete", "find . -exec rm a +", "git push", "git -c a=b status", "git diff --out=a"),
    *("grep -R x .", "grep -e -- -R .", "rg -L x", "rg --follow x", "ls -RL", "tail -f a"),
    *("grep -flink a", "wc --files0-from=a", "git blame --contents=link a", "git blame -Slink a"),
    *("cat -- -n", "git diff -Olink", "git log --format=%GG", "git log --remerge-diff"),
    *("sed -n", "git", "git --no-color", r"cat 'a\' '; rm a #'"),
    "cat " + "'a'" * 5000,
]


@pytest.mark.parametrize("line", READING + DOING_MORE, ids=lambda line: line[:40])
def test_only_commands_that_read_the_project_go_unasked(tmp_path, line):
    (tree := tmp_path / "tree").mkdir()
    (tree / "link").symlink_to(tmp_path)
    if line == "cat -- -n":
        (tree / "-n").symlink_to(tmp_path)
    codec = Dialogue(worktree=str(tree), readable=[str(tmp_path / "attached")])
    call = ToolCall("", "Shell", input={"command": line}, kind="run")
    assert only_reads_the_project(codec, call, str(tree)) is (line in READING)
    assert not only_reads_the_project(codec, call, str(tmp_path))
    assert "git" not in line or not only_reads_the_project(codec, call, str(tree / "sub"))
