import contextlib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from iwf.errors import Refusal
from iwf.project.config import ProjectConfig, load_config, parse_config, within

EXISTING = """\
# A file as the original tools write it
project:
  name: "Café"
  description: no
stack:
  runtime: Cloudflare-Workers
  framework: hono
  deploy_command: "npx wrangler deploy"
schema:
  enabled: yes
  definitions: ./schema/definitions/
  generated_types: src\\generated
  generate_command: npm run generate
  config_file: ""
specs:
  enabled: true
  directories: [ebatt/specs, shared/specs/]
  id_prefix: 007
paths:
  source: src/
  tests:
agents: {count: "6", builder_mode: auto-accept}
quality:
  test_command: npm test -- --run
  lint_command: ""
  coverage_threshold: 80%
credentials:
  - alias: cf
    bitwarden_entry: "Cloudflare #2"
    env_vars:
      - {name: CF_TOKEN, field: password}
      - {name: CF_ACCOUNT, field: username}
another_tool: {anything: [1, 2]}
"""


def test_an_existing_file_is_read_as_it_is_meant():
    config = parse_config(EXISTING)
    assert (config.project.name, config.project.description) == ("Café", "no")
    assert config.stack.runtime == "cloudflare-workers"
    assert config.schema.defines("schema/definitions/a.json")
    assert config.schema.generates("src/generated/a.ts")
    assert not config.schema.defines("src/a.ts")
    assert config.specs.directories == ["ebatt/specs", "shared/specs"]
    assert (config.specs.id_prefix, config.agents.count) == ("007", 6)
    assert (config.paths.source, config.paths.tests) == (["src"], ["tests"])
    assert config.quality.coverage_threshold == 80
    assert config.variables == {
        "CF_TOKEN": "bw:Cloudflare #2#password",
        "CF_ACCOUNT": "bw:Cloudflare #2#username",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(tmp_path, encoding):
    (tmp_path / ".claude").mkdir()
    file = tmp_path / ".claude/project-config.yaml"
    file.write_bytes(EXISTING.replace("\n", "\r\n").encode(encoding))
    assert load_config(tmp_path) == parse_config(EXISTING)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("project: {}\nagents:\n  count: 9\n", "line 3: agents.count"),
        ("quality:\n  coverage_threshold: lots\n", "line 2: quality.coverage_threshold"),
        ("quality:\n\ttest_command: x\n", "spaces, not tabs"),
        ("quality: {}\nquality: {}\n", "line 2: quality is there twice"),
        ("quality:\n  test_comand: pytest\n", "line 2: .*test_command"),
        ("quality:\ntest_command: pytest\n", "line 2: .*under quality"),
        ("gates: {skip: [tests]}", "gates.skip"),
        ("credentials: [{bitwarden_entry: a, env_vars: [{name: IWF_HOME}]}]", "env_vars"),
        ("- a list", "the file"),
        ("# nothing", "empty"),
        ("a: " + "[" * 100, "nested"),
        ("#" * 2_000_001, "limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_refused_with_its_place(text, words):
    with pytest.raises(Refusal, match=words):
        parse_config(text)


def test_places_are_folders_files_or_globs():
    assert within("SRC/a/b.ts", ["src"])
    assert not within("src2/a.ts", ["src"])
    assert within("src/[id]/a.ts", ["src/[id]"])
    assert within("schema/a.json", ["schema/**/*.json"])
    assert within("packages/web/src/a.ts", ["packages/*/src"])


def test_tests_beside_the_source_are_told_by_name():
    config = parse_config("paths: {source: src, tests: src}")
    assert config.is_test("src/a.test.ts")
    assert config.is_source("src/a.ts")


WORDS = st.sampled_from([*ProjectConfig.__struct_fields__, "source", "count", "enabled", "skip"])
DATA = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(DATA.map(yaml.safe_dump) | st.text())
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(Refusal):
        assert isinstance(parse_config(text), ProjectConfig)
