"""The direction of imports."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tests.support.instance import ROOT

FOR_COMPONENTS = (
    "iwf.api",
    "iwf.errors",
    "iwf.settings",
    "iwf.client",
    "iwf.lifecycle.transitions",
    "iwf.inbox.reasons",
)

BELOW = {
    "api": set(),
    "store": set(),
    "lifecycle": {"api"},
    "git": {"api", "host"},
    "host": {"api", "git", "lifecycle"},
    "client": {"api", "access"},
    "engine": {"api", "access", "git", "host", "lifecycle", "store"},
}
FOR_ALL = {"errors", "settings", "text", "writing"}


def concepts_imported_by(package):
    names = {
        resolve_name("." * node.level + (node.module or ""), ".".join(folder.parts))
        for path in (ROOT / "iwf" / package).rglob("*.py")
        for folder in [path.parent.relative_to(ROOT)]
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.level
    }
    return {name.split(".")[1] for name in names if "." in name} - {package}


@pytest.mark.parametrize("package", BELOW)
def test_the_core_imports_only_what_is_below_it(package):
    imported = concepts_imported_by(package)
    assert imported
    assert imported - FOR_ALL - BELOW[package] == set()


def test_the_engine_knows_nothing_of_panel():
    script = (
        "import sys; from iwf.engine.service import service_types; service_types();"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sqlmodel" in loaded
    assert not loaded & {"panel", "bokeh", "param"}


def test_components_reach_the_engine_only_through_operations():
    imports = {
        (str(path.relative_to(ROOT)), node.module)
        for path in (ROOT / "components").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("iwf")
    }
    assert imports
    assert {pair for pair in imports if not pair[1].startswith(FOR_COMPONENTS)} == set()
