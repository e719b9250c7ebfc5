import random
from pathlib import Path

import pytest

from iwf.errors import Refusal
from iwf.review.hunks import source


def test_odd_names_renames_and_binaries(iwf, repo):
    repo.commit({"old name.txt": "a\nb\nc\nd\n", "gone": "x\n"})
    command = r"""mv 'old name.txt' ':né "修".txt'; rm gone; echo 1 > "$(printf -- './-a\tb')"
    printf '\0\1' > bin; chmod +x README.md"""
    files = iwf.task.diff(iwf.reviewed(repo, command).id).files
    assert [(f.path, f.status, f.old_path, f.added, f.removed, f.binary) for f in files] == [
        ("-a\tb", "added", None, 1, 0, False),
        (':né "修".txt', "renamed", "old name.txt", 0, 0, False),
        ("README.md", "modified", None, 0, 0, False),
        ("bin", "added", None, 0, 0, True),
        ("gone", "deleted", None, 0, 1, False),
    ]


def test_hunks_are_numbered_and_coloured_whatever_the_users_settings(iwf, repo):
    repo.commit({"a.py": '"""\n' + "text\n" * 9 + '"""\n'})
    repo.git("config", "color.ui", "always")
    repo.git("config", "diff.external", "false")
    task = iwf.reviewed(
        repo, "sed -i.bak '6s/text/def/' a.py; rm a.py.bak; printf 'def f(): 1' >> a.py"
    )
    (file,) = iwf.task.diff(task.id).files
    hunks = iwf.task.hunks(task.id, "a.py", old_blob=file.old_blob, new_blob=file.new_blob)
    added = [(line.new, line.spans[0]) for line in hunks.lines if line.kind == "added"]
    assert added == [(6, ("sd", "def")), (12, ("k", "def"))]
    assert hunks.lines[-1].kind == "note"


def test_colouring_never_changes_the_text():
    chance = random.Random(1)
    pieces = [
        "def ",
        '"""',
        "\r",
        "\t",
        "\f",
        "\u2028",
        "<b>",
        " \ufeff",
        "#",
        "```py",
        "é",
        " ",
        "{",
    ]
    for name in ["a.py", "a.md", "a.html", "a.json", "a.yaml", "Makefile"] * 15:
        lines = ["".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(8)]
        file = source(name, "".join(f"{line}\n" for line in lines).encode())
        assert ["".join(text for _, text in file.spans(n)) for n in range(8)] == lines


def lines_of(iwf, task, file, **options):
    blobs = {"old_blob": file.old_blob, "new_blob": file.new_blob}
    return iwf.task.hunks(task.id, file.path, **blobs, **options).lines


def text_of(line):
    return "".join(text for _, text in line.spans)


def test_hunks_and_their_gaps_rebuild_both_versions(iwf, repo):
    chance = random.Random(2)

    def text():
        return [f"line {n}" for n in range(chance.randrange(1, 60)) if chance.random() < 0.93]

    old, new = ({f"f{n}": text() or ["x"] for n in range(12)} for _ in range(2))
    repo.commit({name: "\n".join(lines) + "\n" for name, lines in old.items()})
    task = iwf.reviewed(repo, "true")
    for name, lines in new.items():
        Path(task.worktree, name).write_text("\n".join(lines) + chance.choice(["", "\n"]))
    files = iwf.task.diff(task.id).files
    assert len(files) > 8
    for file in files:
        sides = {}, {}
        pages = [lines_of(iwf, task, file, start=start, limit=50) for start in (0, 50, 100)]
        for line in (line for page in pages for line in page):
            shown = [line]
            if line.kind == "gap":
                span = {"start": line.new, "limit": line.count}
                shown = iwf.task.lines(task.id, file.path, file.new_blob, **span)
            for side, first in zip(sides, (line.old, line.new), strict=True):
                side |= enumerate(map(text_of, shown), first) if first else {}
        assert sides == (dict(enumerate(old[file.path], 1)), dict(enumerate(new[file.path], 1)))


def test_changed_words_are_marked_and_whitespace_can_be_ignored(iwf, repo):
    repo.commit({"a.txt": "total = price * 2\nsame\nif x:\n"})
    task = iwf.reviewed(repo, r"printf 'total = cost * 2\nsame\n    if x:\n' > a.txt")
    (file,) = iwf.task.diff(task.id).files

    def marked(**options):
        spans = [span for line in lines_of(iwf, task, file, **options) for span in line.spans]
        return [text for classes, text in spans if "changed" in classes]

    assert marked() == ["price", "cost", "    "]
    assert marked(ignore_whitespace=True) == ["price", "cost"]


def test_one_turn_the_last_turn_and_what_is_unseen(iwf, repo):
    task = iwf.reviewed(repo, 'touch "file$(ls | wc -l | tr -d " ")"')

    def paths(**part):
        return [file.path for file in iwf.task.diff(task.id, **part).files]

    def look():
        iwf.task.seen(task.id, iwf.task.diff(task.id).tree)

    look()
    for _ in range(2):
        iwf.task.send(task.id, "Again")
        iwf.wait(task, "awaiting_review")
    assert paths() == ["file1", "file2", "file3"]
    assert [paths(turn=turn) for turn in (1, 2, 3)] == [["file1"], ["file2"], ["file3"]]
    assert paths(scope="last-turn") == ["file3"]
    for _ in range(3):  # looking again, as after a reload, hides nothing
        assert paths(scope="unseen") == ["file2", "file3"]
        look()
    Path(task.worktree, "file1").write_text("By hand\n")
    assert paths(scope="unseen") == ["file1"]
    with pytest.raises(Refusal, match="no turn 4"):
        paths(turn=4)


def test_a_file_leaves_the_live_diff_once_it_is_ignored(iwf, repo):
    task = iwf.reviewed(repo, "true")
    Path(task.worktree, "cache").touch()
    assert [file.path for file in iwf.task.diff(task.id).files] == ["cache"]
    Path(task.worktree, ".gitignore").write_text("cache\n")
    assert [file.path for file in iwf.task.diff(task.id).files] == [".gitignore"]


def test_comments_follow_their_lines_and_go_as_one_message(iwf, repo):
    task = iwf.reviewed(repo, "test -e notes && cat > heard; seq 5 > notes; echo one > README.md")
    iwf.task.comment(task.id, "notes", 4, "Why four?")
    iwf.task.comment(task.id, "notes", 2, "Too even", author="Reviewer")
    iwf.task.comment(task.id, "README.md", 3, "Keep this", side="old")
    iwf.task.uncomment(task.id, iwf.task.comment(task.id, "notes", 1, "Never mind").id)
    for path, line, cause in [
        ("notes", 6, "has 5 lines"),
        ("../x", 1, "no file"),
        ("./", 1, "no file"),
    ]:
        with pytest.raises(Refusal, match=cause):
            iwf.task.comment(task.id, path, line, "Nowhere")
    Path(task.worktree, "notes").write_text("0\n1\ntwo\n3\n4\n5\n")
    assert [comment.line for comment in iwf.task.comments(task.id)] == [5, None, 3]
    iwf.task.review(task.id, summary="Nearly.")
    iwf.wait(task, "awaiting_review")
    assert (
        Path(task.worktree, "heard")
        .read_text()
        .endswith(
            "Nearly.\n\nAddress these review comments on your changes.\n\n"
            "README.md:3 (as it was before your change)\n> three\nKeep this\n\n"
            "notes (this line has changed since)\n> 2\nReviewer: Too even\n\n"
            "notes:5\n> 4\nWhy four?"
        )
    )
    with pytest.raises(Refusal, match="review is empty"):
        iwf.task.review(task.id)


def test_a_refused_review_keeps_its_comments(iwf, repo):
    task = iwf.reviewed(repo, "seq 5 > notes")
    iwf.task.comment(task.id, "notes", 4, "Why four?")
    iwf.task.discard(task.id)
    with pytest.raises(Refusal, match="Restore it first"):
        iwf.task.review(task.id)
    assert [comment.text for comment in iwf.task.comments(task.id)] == ["Why four?"]
