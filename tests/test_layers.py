"""The direction of imports."""

import ast
import subprocess
import sys

from tests.support.instance import ROOT

FOR_COMPONENTS = (
    "iwf.api",
    "iwf.errors",
    "iwf.settings",
    "iwf.client",
    "iwf.lifecycle.transitions",
    "iwf.inbox.reasons",
)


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
