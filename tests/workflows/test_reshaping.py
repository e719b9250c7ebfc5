import pytest
import yaml

from iwf.errors import Refusal

TEXT = """\
name: Chain
inputs: [{key: topic}]
agents: [{name: Dev, provider: demo}]
steps:
  - {id: a, agent: Dev, prompt: "On {{ inputs.topic }}, not {{inputs.topics}}"}  # the first
  - {id: b, agent: Dev, dependsOn: [a], prompt: "a {{steps.a.output}}"}
  - {id: step4, agent: Dev, dependsOn: [b], prompt: Dev, loop: {to: a, max: 2, until: "yes"}}
"""


@pytest.fixture
def edit(iwf):
    def steps_after(verb, **fields):
        text = getattr(iwf.client.workflow, verb)(TEXT, **fields)
        assert "# the first" in text
        return yaml.safe_load(text)["steps"]

    return steps_after


def test_a_new_name_is_followed_where_it_is_a_name_and_nowhere_else(edit):
    _, second, third = edit("rename", section="steps", number=0, name="z")
    assert (second["dependsOn"], second["prompt"]) == (["z"], "a {{steps.z.output}}")
    assert third["loop"]["to"] == "z"
    third = edit("rename", section="agents", number=0, name="Ann")[2]
    assert (third["agent"], third["prompt"]) == ("Ann", "Dev")
    first = edit("rename", section="inputs", number=0, name="theme")[0]
    assert first["prompt"] == "On {{inputs.theme}}, not {{inputs.topics}}"


def test_removing_a_step_bridges_it_and_a_new_one_gets_a_free_id(edit):
    assert [step.get("dependsOn") for step in edit("remove_step", number=1)] == [None, ["a"]]
    added = edit("add_entry", section="steps", after="b")[-1]
    assert (added["id"], added["agent"], added["dependsOn"]) == ("step5", "Dev", ["b"])


def test_what_is_not_there_is_refused(iwf, edit):
    with pytest.raises(Refusal, match="only 3 steps"):
        edit("remove_step", number=3)
    with pytest.raises(Refusal, match="no step 'nope'"):
        edit("arrow", source="a", target="nope")
    with pytest.raises(Refusal, match="cannot be read"):
        iwf.client.workflow.add_entry("[", section="steps")
