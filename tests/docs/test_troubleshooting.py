import ast
import re

from tests.support.instance import ROOT
from tests.support.manual import messages


def literals():
    """Every string of the source, with a … for what an f-string fills in."""
    for path in (ROOT / "iwf").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "…" for p in parts)


def test_each_message_is_one_that_iwf_gives():
    source = "\0".join(text for text in literals() if len(text) > 10)

    def is_given(message):
        return re.search("[^\0]*".join(map(re.escape, message.strip("…").split("…"))), source)

    listed = list(messages())
    assert len(listed) > 25
    assert not is_given("Port … is on fire.")
    assert [message for message in listed if not is_given(message)] == []
