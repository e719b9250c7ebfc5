"""A real repository, as its user handles it."""

import subprocess
from pathlib import Path

from .instance import PATH

_ENV = {"PATH": PATH, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "User"), ("EMAIL", "user@example.invalid"))
}


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None):
        repo = cls(path)
        repo.path.mkdir(parents=True)
        repo.git("init", "-q", "-b", "main")
        repo.commit(files or {"README.md": "one\ntwo\nthree\n"})
        return repo

    def git(self, *args):
        done = subprocess.run(
            ["git", "-C", self.path, *args], env=_ENV, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "-m", message)
        return self.tip()

    def tip(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def hook(self, name, script):
        path = self.path / ".git" / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def fingerprint(self):
        """Every byte of the checkout, its index and its HEAD."""
        tops = [top for top in self.path.iterdir() if top.name != ".git"]
        found = [path for top in tops for path in (top, *top.rglob("*"))]
        files = [path for path in found if path.is_file() and ".git" not in path.parts]
        files += [self.path / ".git" / name for name in ("index", "HEAD", "config")]
        return {path: path.read_bytes() for path in files}
