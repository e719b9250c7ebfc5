"""The parts of the gates that do no I/O."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iwf.api.gates import GateResult
from iwf.gates import guard, loop
from iwf.gates.quality import coverage_in
from iwf.project.config import parse_config

CONFIG = parse_config("{stack: {runtime: cloudflare-workers}, schema: {enabled: true}}")


@pytest.mark.parametrize(
    "code",
    [
        "import fs from 'fs'",
        'import {\n  join,\n} from "node:path"',
        "const { spawn } = require('child_process')",
        "await import(`node:fs/promises`)",
        "import 'os'",
        'const url = "https://a.example"; const key = process.env.KEY',
        "const all = 'src/*'; process?.env",
        "const text = `${process.env.A}`",
        "export interface Order {}",
        "\ufefftype Order<T = A> = {\r\n}",
    ],
)
def test_the_guard_denies(code):
    assert len(guard.text_denials(CONFIG, "src/a.ts", "", code)) == 1
    assert not guard.text_denials(CONFIG, "src/a.ts", code, f"{code}\nlet more")
    for exempt in ("src/a.test.ts", "tests/a.ts", "scripts/a.ts", "src/a.md"):
        assert not guard.text_denials(CONFIG, exempt, "", code)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("src/a.ts", "// import fs from 'fs'\n/* process.env\ninterface A {} */"),
        ("src/a.ts", "import { path } from './path'; import x from 'fs-extra'"),
        ("src/a.ts", "import {\n  type Order,\n} from './generated'\ntype Id = Order['id']"),
        ("src/env.d.ts", "interface Env {}"),
    ],
)
def test_the_guard_allows(path, code):
    assert not guard.text_denials(CONFIG, path, "", code)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["import 'fs'", "interface A", "/*", "*/", '"', "`", "\n", "\\"])))
def test_an_unchanged_file_is_never_denied(pieces):
    assert not guard.text_denials(CONFIG, "src/a.ts", "".join(pieces), "".join(pieces))


@pytest.mark.parametrize(
    ("output", "figure"),
    [
        ("a.py   10  1  90%\nTOTAL      120     12    90%\n", 90),
        ("TOTAL   120   12   40   3   87.50%\r\n", 87.5),
        ("File | % Stmts\nAll files |   66.66 |   50 |\n a.js | 100 |", 66.66),
        ("ℹ all files |  75.00 |   100.00 |", 75),
        ("# all files | 100.00 | 100.00 |", 100),
        ("| All files |     50.0 |   71.4 |", 50),
        ("Statements   : 80% ( 8/10 )\nLines        : 81.5% ( 8/10 )", 81.5),
        ("total:\t(statements)\t42.1%", 42.1),
        ("5 passed [100%]", None),
    ],
)
def test_the_coverage_total_is_found(output, figure):
    assert coverage_in(output) == figure


def verdicts(*rounds):
    """Each round is its failed gates, with their output."""
    history = []
    for number, outputs in enumerate(rounds):
        failures = [GateResult(gate, False, "", output) for gate, output in outputs.items()]
        history.append(loop.round_of(f"commit {number}", failures))
        yield loop.halt(history, failures)


def test_the_loop_stops_at_the_tenth_of_one_error_even_among_others():
    same = [{"test": f"boom at 0x7f00{n}abc in {n}.5s"} for n in range(10)]
    *going, last = verdicts(*same[:5], {"test": "other"}, *same[5:])
    assert not any(going)
    assert "10 times" in last.reason


def test_the_loop_stops_at_fifty_rounds():
    *going, last = verdicts(*({"lint": "x" * n} for n in range(50)))
    assert not any(going)
    assert "round 50" in last.reason


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        ({"test": "a"}, {"test": "a", "lint": "b"}, True),
        ({"test": "1 failed, 4 passed"}, {"test": "3 failed, 2 passed"}, True),
        ({"test": "# fail 1"}, {"test": "# fail 2"}, True),
        ({"test": "a"}, {"lint": "b"}, False),
        ({"test": "1 error"}, {"test": "5 failed"}, False),
        ({"typecheck": "Found 1 error"}, {"typecheck": "Found 9 errors"}, False),
    ],
)
def test_a_worsening_fix_is_to_be_undone(before, after, worse):
    _, last = verdicts(before, after)
    assert (last and last.undo_to) == ("commit 0" if worse else None)
