import re

import pytest

from iwf.variables import VARIABLES
from scripts.reference import DOCS, PAGES
from tests.support.instance import ROOT

SOURCE = "\n".join(
    path.read_text() for path in (ROOT / "iwf").rglob("*.py") if path.stem != "variables"
)
LISTED = {variable.name for section in VARIABLES.values() for variable in section}


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    current = (DOCS / name).read_text() == PAGES[name]()
    assert current, "Run: .venv/bin/python -m scripts.reference"


def test_every_variable_that_is_read_is_listed():
    read = set(re.findall(r'(?:settings\.(?:get|seconds|folder)|\bdays)\("([A-Z_]+)"', SOURCE))
    assert len(read) > 15
    assert read - LISTED == set(), "Add it to iwf/variables.py"


def test_every_listed_variable_is_read():
    unread = {name for name in LISTED if not re.search(rf'"(IWF_)?{name}"', SOURCE)}
    assert unread == {"<RUNTIME>_BIN"}
