"""Damaged text gets a result or a refusal from each of iwf's own parsers."""

import asyncio
import json
from urllib.parse import urlsplit

import msgspec

from iwf.advisers.answer import last_json
from iwf.agents.runtimes.command import with_variables
from iwf.agents.runtimes.failures import failure
from iwf.api.connection import Connection
from iwf.api.specs import Handoff
from iwf.forge.origin import project_of
from iwf.git import diff
from iwf.git.repository import Repository
from iwf.ops import extraction
from iwf.project.config import ProjectConfig, parse_config
from iwf.review import hunks
from iwf.teams import briefing, documents, shapes
from iwf.teams.records import Charter, Role
from iwf.workflows import templates
from iwf.workflows.reading import read
from tests.support.instance import ROOT

from .mutation import damaged_text, damaged_value, fuzz

CONDITIONS = [
    "{{steps.a.output}} contains 'OK'",
    '{{a}} != "it\\"s"',
    "{{a}} matches /^(a+|b{2,3})[c-d]\\d$/im",
    "{{ a }} !matches 'x*'",
    "startsWith {{b}}",
    "{{a}}",
]
REMOTES = [
    "https://user:secret@forge.invalid:8443/sub/owner/repo.git",
    "git@forge.invalid:owner/repo.git",
    "ssh://git@[::1]:22/owner/repo",
]
CONFIG = """project: {name: shop}
stack: {testCommand: make test, deployCommand: make deploy}
specs: {directories: [docs/specs], idPattern: 'A-\\d+'}
paths: {handoffs: docs/comms}
agents: {count: 5}
"""
HANDOFFS = [
    {
        "metadata": {
            "specId": "A-1",
            "agent": "reviewer",
            "timestamp": "2030-01-01T09:00:00Z",
            "sequence": 3,
        },
        "status": {
            "outcome": "failed",
            "unresolvedIssues": ["Set the key by hand"],
            "reviewFindings": {"blocking": ["No"], "low": 2},
        },
        "deliverables": {"testsStatus": {"passed": 3, "failed": 1}, "filesReviewed": ["a"]},
        "deploymentInstructions": {"noNewSecrets": False, "manualSteps": ["Run the migration"]},
        "nextAgent": {"target": "human", "action": "You must rotate it", "knownIssues": [{"a": 1}]},
    },
    {
        "handoff": {
            "from_agent": "builder",
            "to_agent": "tester",
            "task_id": "A-1",
            "status": "ok",
            "created_at": "2030-01-01",
        }
    },
    {"created_by": "planner", "task_id": "A-1", "status": "done", "summary": {"a": ["b"]}},
    {"current_agent": "builder", "task_id": "A-1", "status": "complete"},
]


def texts_like(examples, *words):
    return lambda chance: damaged_text(chance, chance.choice(examples), words)


def storable(value, kind):
    assert msgspec.json.decode(msgspec.json.encode(value), type=kind) == value


def test_conditions():
    def check(text):
        for value in ("", "OK", "a" * 3000 + "!", "' == '", text):
            assert templates.parse_condition(text).holds(lambda _, v=value: v) in (True, False)

    words = (" == ", " matches ", "(?R)", "(?a)", "(?u)", "(?L)", "(?V0)", "(?V1)", "\\1", "{e<=9}")
    fuzz(texts_like(CONDITIONS, *words), check, 3000)


def test_templates_put_each_value_in_once():
    def check(text):
        names = templates.names_in(text)
        rendered = templates.render(text.replace("§", ""), lambda name: f"§{{{{{name}}}}}")
        assert rendered.count("§") == len(names)
        msgspec.json.encode(templates.items_in(text))

    lists = ['["a", {"b": 1}]', 'So:\n```json\n[1, "two"]\n```', "- a\n2. b"]
    fuzz(texts_like(["Use {{steps.a.output}} and {{ item }}.", *lists]), check, 3000)


def test_an_item_with_half_a_character_can_be_stored():
    assert templates.items_in('["\\ud83d a", ["\\ud83d"]]') == ["? a", '["?"]']


def test_placeholders_in_commands():
    def check(text):
        line, used = with_variables(text)
        assert bool(used) == ("${IWF_" in line)

    fuzz(texts_like(["run \"$(cat '{{promptFile}}')\" {{ model }} \\'"]), check, 2000)


def test_workflow_files():
    examples = [path.read_text() for path in sorted(ROOT.glob("assets/workflows/*.yaml"))]
    documents = [msgspec.yaml.decode(text) for text in examples]

    def make(chance):
        if chance.random() < 0.5:
            return damaged_text(chance, chance.choice(examples))
        return json.dumps(damaged_value(chance, chance.choice(documents), CONDITIONS))

    def check(text):
        reading = read(text)
        msgspec.json.encode(reading.faults)
        if reading.valid:
            storable(reading.workflow, type(reading.workflow))

    fuzz(make, check, 400)


def test_project_configurations():
    def make(chance):
        if chance.random() < 0.5:
            return damaged_text(chance, CONFIG)
        whole = msgspec.to_builtins(parse_config(CONFIG))
        return json.dumps(damaged_value(chance, whole))

    fuzz(make, lambda text: storable(parse_config(text), ProjectConfig), 800)


def test_remotes():
    urls = ("https://forge.invalid:8443/sub", "https://forge.invalid", "http://[::1]")
    connections = [Connection(url, "gitlab", url) for url in urls]

    def check(text):
        project = project_of(text, connections)
        assert urlsplit(project.connection.url).hostname in text.lower()
        assert not project.path.startswith("/")

    check("https://forge.invalid:8443/sub//owner/repo.git")
    fuzz(texts_like(REMOTES), check, 3000)


def test_handoffs():
    roles = {name: Role(name, "") for name in ("planner", "builder", "reviewer", "tester")}
    charter = Charter(roles=roles, config=ProjectConfig())

    def make(chance):
        text = json.dumps(damaged_value(chance, chance.choice(HANDOFFS), HANDOFFS))
        text = damaged_text(chance, text) if chance.random() < 0.2 else text
        return text.encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))

    def check(data):
        handoff = shapes.read(documents.parse(data), "builder", 1, charter)
        storable(handoff, Handoff)
        shapes.digest(handoff), shapes.is_success(handoff), briefing.letter(handoff)
        for step in extraction.steps_in(handoff):
            extraction.action_for("A-1", step)

    fuzz(make, check, 3000)


def test_what_agents_say_of_failures_and_verdicts():
    def check(text):
        ended = failure(text, "Log in.")
        storable(ended, type(ended))
        msgspec.json.encode(last_json(text, dict[str, int]))

    said = [
        "429: try again in 1h2m3.5s",
        "Usage limit, resets 3:30pm (Europe/Berlin)",
        'So {"a": 1}',
    ]
    fuzz(texts_like(said), check, 3000)


def test_diffs_of_odd_files_rebuild_the_new_version(repo):
    repository, source = Repository(repo.path), "".join(f"def f{n}():\n  '{n}'\n" for n in range(9))

    def make(chance):
        name = damaged_text(chance, "a b.py")[-50:].replace("\0", "").replace("/", "")
        files = {f"x{name}": source, "same": source * 2, "y.md": damaged_text(chance, source)}
        changed = {chance.choice(["", "z"]) + n: damaged_text(chance, t) for n, t in files.items()}
        return files, files | changed if chance.random() < 0.5 else changed

    def tree_of(files):
        for path in repo.path.glob("[!.]*"):
            path.unlink()
        for name, text in files.items():
            (repo.path / name).write_bytes(text.encode())
        repo.git("add", "-A")
        return repo.git("write-tree")

    async def check(old, new):
        files = await diff.changed_files(repository, tree_of(old), tree_of(new))
        named = {name for file in files for name in (file.path, file.old_path) if name}
        assert named == {name for name in old | new if old.get(name) != new.get(name)}
        for file in (f for f in files if f.old_blob and f.new_blob):
            texts = old[file.old_path or file.path], new[file.path]
            before, after = (hunks.source(file.path, text.encode()) for text in texts)
            changes = await diff.blob_changes(repository, file.old_blob, file.new_blob)
            rebuilt = []
            for line in hunks.hunks(before, after, changes, 0, 10**6).lines:
                if line.kind in ("gap", "same"):
                    rebuilt += before.lines[line.old - 1 :][: line.count]
                elif line.kind == "added":
                    rebuilt.append("".join(text for _, text in line.spans))
            assert not changes or rebuilt == after.lines

    fuzz(make, lambda case: asyncio.run(check(*case)), 30)
