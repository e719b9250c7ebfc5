"""The checker: every fault at once, in its place."""

import json

import jsonschema
import pytest
import yaml

from iwf.errors import Refusal
from iwf.markup.text import read_file
from iwf.workflows.definition import json_schema
from iwf.workflows.files import templates
from iwf.workflows.reading import read
from iwf.workflows.templates import items_in, parse_condition
from tests.support.instance import ROOT

GOOD = """\
name: 1.10
inputs: [{key: on, default: no}]
agents:
  - &dev {name: Dev, provider: demo, env: {LEVEL: 010}}
  - {<<: *dev, name: Other}
steps:
- {id: a, name: no, agent: dev, prompt: 2026-01-01, check: true, retries: "2"}
- id: b
  name: OK
  type: approval
  dependsOn: [a]
  prompt: |
    {{steps.a.output}}
    {{inputs.on}}
"""
BAD = """\
name: Bad
name: Worse
steps:
  - {id: a, name: A, agent: Dev, prompt: x, dependsOn: [b], retries: many}
  - {id: b, name: B, agent: Dev, prompt: x, dependsOn: [a, bild]}
  - {id: build, name: C, agent: Dev, prompt: {{inputs.x}}, when: "{{run.id}} matches /(/"}
  - {id: a, name: D, agent: Dev}
agents: [{name: Dev, provider: claud-code}]
"""


def test_text_stays_as_it_was_typed():
    workflow, faults = read(GOOD)
    assert faults == []
    first = workflow.steps[0]
    assert (workflow.name, first.name, first.prompt) == ("1.10", "no", "2026-01-01")
    assert (first.check, first.retries) == ("true", 2)
    assert (workflow.inputs[0].key, workflow.inputs[0].default) == ("on", "no")
    assert workflow.agents[1].env == {"LEVEL": "010"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (file := tmp_path / "flow.yaml").write_text(GOOD, encoding, newline="\r\n")
    assert read(read_file(file)) == read(GOOD)


def test_json_with_tabs_and_escapes():
    step = {"id": "a", "name": "😀 \\ud83d", "type": "approval", "prompt": "a/b\u2028"}
    workflow, faults = read(json.dumps({"name": "J", "steps": [step]}, indent="\t"))
    assert (faults, workflow.steps[0].name) == ([], step["name"])


def test_every_fault_is_reported_with_its_place_and_a_suggestion(new_iwf, tmp_path):
    (file := tmp_path / "bad.yaml").write_text(BAD)
    iwf = new_iwf()
    done = iwf.run("workflow", "check", file, check=False)
    assert done.returncode == 1
    for expected in [
        "2:1: error: Duplicate key 'name'",
        "4:70: error: retries must be a whole number from 0 to 5, not 'many'.",
        "5:60: error: 'b' depends on the unknown step 'bild'. Did you mean build?",
        '6:46: error: prompt must be text, not a mapping. Put it in "quotes"',
        "6:66: error: This regular expression is not valid",
        "7:5: error: This step has no prompt.",
        "7:10: error: Duplicate id 'a'",
        "8:32: error: There is no provider 'claud-code'. Did you mean claude-code?",
    ]:
        assert f"bad.yaml:{expected}" in done.stderr
    assert not iwf.home.exists()
    cycle = read(BAD.replace("id: a, name: D", "id: d, name: D")).faults
    assert any("a → b → a" in fault.message and fault.line == 4 for fault in cycle)


def test_what_is_not_declared_only_warns():
    reading = read(
        "name: W\ncolour: red\nagents: [{name: Far, location: remote, runner: gpu}]\n"
        "steps: [{id: a, name: A, agent: Who, prompt: '{{inputs.what}}', dependOn: []}]"
    )
    assert reading.valid
    said = "\n".join(map(str, reading.faults))
    assert all(word in said for word in ("colour", "gpu", "Who", "inputs.what", "mean dependsOn"))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
STEPS = "name: Many\nsteps:\n" + "- {}\n" * 2001


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases expanded"),
        ("[" * 500_000, "nest"),
        ("a: &a [*a]", "no anchor"),
        ("#" * 2_000_001, "2 MB"),
        (STEPS, "limit is 1 to 2,000"),
        ("", "empty"),
        ("name: x\0", "control character"),
        ("name: x\nsteps:\n\t- a", "tabs"),
        ("- 1", "must be a mapping"),
        ("name: a\n---\nname: b", "second document"),
    ],
    ids=range(10),
)
def test_limits_and_broken_files_give_one_fault(text, cause):
    (fault,) = read(text).faults
    assert cause in str(fault)


@pytest.mark.parametrize(
    ("condition", "value", "holds"),
    [
        ("{{v}}", " No\n", False),
        ("{{v}}", "a == b", True),
        ("{{v}} == 'a b'", "a b\n", True),
        ("{{v}} != 'a'", "a", False),
        ("'{{v}}' == \"it's\"", "it's", True),
        ("{{v}} contains 'x contains y'", "x", False),
        ("{{v}} !contains 'x'", "' == '", True),
        ("{{v}} matches /^b$/im", "a\nB", True),
        ("{{v}} !matches '(?<n>\\d+)'", "a1", False),
        ("{{v}} startsWith 'ab'", "abc", True),
        ("{{v}} endsWith 'ab'", "abc", False),
    ],
)
def test_conditions(condition, value, holds):
    assert parse_condition(condition).holds(lambda _: value) is holds


@pytest.mark.parametrize(
    "condition",
    ["{{v}} equals 'a'", "{{v}} == 'a' && {{v}} == 'b'", "{{v}} ==", "x matches /(a{999}){999}/"],
)
def test_a_condition_that_would_be_misread_is_refused(condition):
    with pytest.raises(Refusal):
        parse_condition(condition)


@pytest.mark.parametrize(
    "text", ['["a", "b"]', 'Here:\n```json\n["a", "b"]\n```', "a\n\nb", "Two:\n1. a\n2. b\nDone."]
)
def test_the_items_of_a_list(text):
    assert items_in(text) == ["a", "b"]


def test_the_published_schema_is_current_and_accepts_the_templates():
    schema = json.loads((ROOT / "docs" / "workflow.schema.json").read_text())
    assert schema == json_schema(), "Run: iwf workflow schema > docs/workflow.schema.json"
    for path in templates():
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "No steps", "steps": []}, schema)
