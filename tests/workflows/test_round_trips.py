"""Generated workflows through export, import and the editor."""

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from iwf.workflows.definition import Agent, Input, Loop, Settings, Step, Workflow
from iwf.workflows.editing import edit
from iwf.workflows.reading import read, read_valid
from iwf.workflows.writing import as_data, as_json, as_yaml, without_secrets

QUICK = settings(
    max_examples=40, deadline=None, derandomize=True, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
TRICKY = ["no", "1.10", "null", "a: b", "# c", "{{x}}", " a\n b\n", "a\n\n", "- x", "'", "a #b\nc"]
texts = st.sampled_from(TRICKY) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=20
).filter(str.strip)
optional = st.just("") | texts


@st.composite
def workflows(draw):
    steps = []
    for number in range(draw(st.integers(1, 4))):
        earlier = [step.id for step in steps]
        after = draw(st.lists(st.sampled_from(earlier), unique=True)) if earlier else []
        step = Step(f"s{number}", draw(texts), draw(texts), agent="A", depends_on=after)
        step.check, step.retries = draw(optional), draw(st.integers(0, 5))
        step.for_each = draw(st.none() | st.lists(texts, max_size=2))
        step.loop = draw(st.sampled_from([None, Loop(step.id, max=2)]))
        steps.append(step)
    env = draw(st.dictionaries(st.sampled_from(["KEY", "on"]), st.just("s3cret-value")))
    agent = Agent("A", provider="custom", command=draw(texts), role=draw(optional), env=env)
    inputs = [Input("no", default=draw(optional), required=draw(st.booleans()))]
    limits = Settings(draw(st.sampled_from([None, 0.5, 3])), draw(st.sampled_from(["", "s3cret"])))
    return Workflow(draw(texts), steps, draw(optional), inputs, [agent], limits)


def written(workflow, form):
    return as_yaml(as_data(workflow)) if form == "yaml" else as_json(as_data(workflow), 2)


@QUICK
@given(workflows(), st.sampled_from(["yaml", "json"]), st.sampled_from([None, "yaml", "json"]))
def test_export_and_import_keep_all_but_the_secrets(iwf, workflow, form, other):
    library = iwf.client.workflow
    first = library.add(written(workflow, form), agree="yes", keep_agents=False)
    assert read_valid(library.show(first.id).text)[0] == workflow
    shared = library.export(first.id, format=other)
    assert "s3cret" not in shared
    second = library.add(shared, agree="yes", keep_agents=False)
    assert read_valid(library.show(second.id).text)[0] == without_secrets(workflow)
    library.delete(first.id)
    library.delete(second.id)


def with_comments(text):
    """One after each line that can take it, numbered."""
    lines, wanted = text.split("\n"), read(text).workflow
    for number in range(len(lines) - 1):
        tried = [*lines[:number], f"{lines[number]}  # note {number}.", *lines[number + 1 :]]
        lines = tried if read("\n".join(tried)).workflow == wanted else lines
    return "\n".join(lines)


@settings(QUICK, max_examples=100)
@given(workflows(), st.sampled_from(["yaml", "json"]), st.data())
def test_an_edit_changes_one_value_and_keeps_every_comment(workflow, form, data):
    text = with_comments(written(workflow, form))
    comments = [line[line.rindex("# note") :] for line in text.split("\n") if "# note" in line]
    wanted, last = msgspec.to_builtins(workflow), len(workflow.steps) - 1
    number, value = data.draw(st.integers(0, last)), data.draw(texts)
    new = {"id": "new", "name": value, "prompt": value, "agent": "A"}
    path, value = data.draw(
        st.sampled_from([
            *((("steps", number, field), value) for field in ("name", "prompt", "check", "model")),
            (("steps", number, "check"), None),
            (("steps", number, "forEach"), [value]),
            (("steps", last + 1), new),
            (("inputs", 0), None),
            (("agents", 0, "env"), {"NEW": value}),
            (("description",), value),
        ])
    )  # fmt: skip
    holder = wanted
    for key in path[:-1]:
        holder = holder[key]
    if isinstance(holder, list):
        holder[path[-1] : path[-1] + 1] = [value] if value else []
    else:
        holder[path[-1]] = value or ""
    edited = edit(text, path, value)
    assert read_valid(edited)[0] == msgspec.convert(wanted, Workflow)
    assert all(comment in edited for comment in comments)
