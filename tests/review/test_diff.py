import random

from iwf.review.hunks import coloured_lines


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
        "\ufeff",
        "#",
        "```py",
        "é",
        " ",
        "{",
    ]
    for name in ["a.py", "a.md", "a.html", "a.json", "a.yaml", "Makefile"] * 15:
        lines = ["".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(8)]
        source = "".join(f"{line}\n" for line in lines)
        patch = "@@ -0,0 +1,8 @@\n" + "".join(f"+{line}\n" for line in lines)
        shown = coloured_lines(name, patch.encode(), b"", source.encode(), slice(1, None)).lines
        assert ["".join(text for _, text in line.spans) for line in shown] == lines
