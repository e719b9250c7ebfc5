"""Small projects with a configuration, for the tests of `team init` and of the gates."""

import json

import yaml

CONFIG = ".claude/project-config.yaml"
# "Generates" types in capitals, and refuses a schema that says it is broken.
SCHEMA = {
    "enabled": True,
    "definitions": "schema/",
    "generated_types": "src/generated",
    "generate_command": "mkdir -p src/generated && tr a-z A-Z < schema/shop.txt "
    "> src/generated/types.ts && ! grep broken schema/shop.txt",
}
SCHEMA_FILES = {"schema/shop.txt": "order\n", "src/generated/types.ts": "ORDER\n"}
WORKERS = {"runtime": "cloudflare-workers"}


def configure(repo, files=None, **sections):
    repo.commit(
        {CONFIG: yaml.safe_dump(sections or {"project": {"name": "shop"}}), **(files or {})}
    )


def set_up(iwf, repo, files=None, **sections):
    configure(repo, files, **sections)
    return iwf.client.team.init(workspace=repo.path, commit=True)


def bitwarden(folder, *names):
    """The path of a stand-in for `bw`, whose items have the passwords secret-of-the-NAME."""
    items = json.dumps([{"name": n, "login": {"password": f"secret-of-the-{n}"}} for n in names])
    bw, status = folder / "bw", json.dumps({"status": "unlocked"})
    bw.write_text(f"#!/bin/sh\n[ $1 = status ] && echo '{status}' || echo '{items}'\n")
    bw.chmod(0o755)
    return str(bw)
