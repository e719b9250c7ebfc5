"""Every command in the manual exists with its options, and those that stay on this machine run."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from iwf.cli.root import iwf as root
from tests.support.instance import ROOT, Instance
from tests.support.manual import blocks, every_page, inline, messages
from tests.support.repo import Repo

_CALL = re.compile(r"(?:^|\$\(|&& |\| |; )iwf ([^|;)\n]*)", re.MULTILINE)
_QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'""")


def bare(code):
    return re.sub(r"(?m)(^| )#.*", "", _QUOTED.sub("TEXT", code.replace("\\\n", " ")))


def fault(line):
    """Lower-case words must be commands, and options theirs. The rest are placeholders."""
    command, context = root, click.Context(root)
    words = bare(line).replace("[", " ").replace("]", " ").split()
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][\w-]*", words[0]):
        if not (command := command.get_command(context, words.pop(0))):
            return f"no such command: iwf {line}"
    if command is root:
        command = root.get_command(context, "serve")
    known = {"--help", "--version"} | {o for p in command.params for o in p.opts + p.secondary_opts}
    unknown = {word.partition("=")[0] for word in words if re.match(r"--\w", word)} - known
    return f"no option {min(unknown)}: iwf {line}" if unknown else None


@pytest.mark.parametrize("page", **every_page)
def test_commands_and_options_exist(page):
    code = {token.content for token in [*inline(page, "code_inline"), *blocks(page, "sh", "")]}
    texts = map(bare, code - {*messages()})
    assert [*filter(None, (fault(line) for text in texts for line in _CALL.findall(text)))] == []


def test_a_wrong_command_is_noticed():
    assert fault("task add 'Use --force' --start [--after ID]") is None
    assert fault("task ad PROMPT") == "no such command: iwf task ad PROMPT"
    assert fault("task add PROMPT --begin") == "no option --begin: iwf task add PROMPT --begin"


class Reader:
    """Types a page's lines into one shell, with the ids that it was shown in place of `ID`."""

    def __init__(self, iwf, folder):
        self.iwf, self.folder, self.ids, self.said = iwf, folder, {}, ""
        self.env = iwf.env | {"PATH": f"{iwf.folder}/bin:{iwf.env['PATH']}"}
        (iwf.folder / "bin").mkdir()
        (iwf.folder / "bin" / "iwf").write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m iwf "$@"\n'
        )
        (iwf.folder / "bin" / "iwf").chmod(0o755)

    def filled(self, text):
        return re.sub(r"\b[A-Z]{2,}\b", lambda name: self.ids.get(name[0], name[0]), text)

    def type(self, block):
        self.said = ""
        for line in block.replace("\\\n", " ").splitlines():
            script = f"set -e\n{self.filled(line)}\npwd >&2"
            options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
            done = subprocess.run(["sh", "-c", script], cwd=self.folder, env=self.env, **options)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            self.folder, self.said = Path(done.stderr.splitlines()[-1]), self.said + done.stdout
            if name := re.search(r"# prints .*?([A-Z]{2,})$", line):
                self.ids[name[1]] = done.stdout.split()[0]


def test_the_tutorial_goes_as_it_is_told(new_iwf, tmp_path):
    reader = Reader(new_iwf(), tmp_path)
    for block in blocks(ROOT / "docs" / "tutorial.md", "sh", "text"):
        if block.info == "sh":
            reader.type(block.content)
        else:
            assert reader.filled(block.content) in reader.said
    files = Repo(tmp_path / "shop").git("ls-files").split()
    assert {"price-the-bread.md", "price-the-cakes.md", "write-the-leaflet.md"} < {*files}


# Which of a page's examples need no account, no other machine and nothing installed.
RUNNABLE = {
    "README.md": slice(1, 2),
    "docs/chains.md": slice(1),
    "docs/credentials.md": slice(1),
    "docs/gentle-ai.md": slice(1),
    "docs/limits.md": slice(1),
    "docs/memory.md": slice(1),
    "docs/merging.md": slice(1),
    "docs/review.md": slice(1),
    "docs/risk.md": slice(1),
    "docs/saved-agents.md": slice(2),
    "docs/steering.md": slice(1),
    "docs/worktrees.md": slice(1),
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """Its server is its own, since the examples change settings. Its `npm` always succeeds."""
    iwf = Instance(tmp_path_factory.mktemp("reader"))
    made = Reader(iwf, None)
    (iwf.folder / "bin" / "npm").symlink_to(shutil.which("true"))
    iwf.env = made.env
    iwf.start()
    yield made
    iwf.close()


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples_run(page, reader, tmp_path):
    repo = Repo.create(
        tmp_path / "shop", {"src/cart.py": "total = 0\n" * 50, "style.md": "Be brief."}
    )
    reader.iwf.client.workspace.add(repo.path, runtime="demo")
    task = reader.iwf.reviewed(repo, "echo 'total = 1' >> src/cart.py")
    reader.folder, reader.ids = repo.path, {"ID": task.id}
    examples = blocks(ROOT / page, "sh")[RUNNABLE[page]]
    assert examples
    for block in examples:
        reader.type(block.content.replace("--runtime codex", "--runtime demo"))


def test_the_python_example_runs(reader):
    home = Path(reader.env["HOME"])
    reader.iwf.client.workspace.add(Repo.create(home / "code" / "shop").path, runtime="demo")
    [example] = blocks(ROOT / "docs" / "interfaces.md", "python")
    said = subprocess.check_output([sys.executable, "-Pc", example.content], env=reader.env)
    assert said.startswith(b"awaiting_review diff --git")


def test_the_examples_of_files_are_valid(reader, tmp_path):
    reader.folder = Repo.create(tmp_path / "examples").path
    (reader.folder / "fix.yaml").write_text(blocks(ROOT / "docs/workflows.md", "yaml")[0].content)
    reader.type("iwf workflow check fix.yaml")
    (reader.folder / ".claude").mkdir()
    config = blocks(ROOT / "docs/team-setup.md", "yaml")[0].content
    (reader.folder / ".claude" / "project-config.yaml").write_text(config)
    reader.type("iwf team init --dry-run")
    assert "npm run licences" in reader.said
