"""The gates that run a project's commands, and the two sets in which gates are run."""

import re

from ..api.gates import GateReport, GateResult
from ..project.config import Quality
from ..project.file import CONFIG_FILE
from . import diff, schema
from .site import Site

_FIGURE = r"(\d{1,3}(?:\.\d+)?)"
_COVERAGE = re.compile(
    rf"^TOTAL [ \d]*? {_FIGURE}%"  # coverage.py
    rf"|^\W{{0,3}}[ℹ#]? ?all files *\| *{_FIGURE}"  # Istanbul, c8, Vitest, Node, Deno, Bun
    rf"|^Lines *: *{_FIGURE}%"  # Istanbul's summary
    rf"|^total:\s+\(statements\)\s+{_FIGURE}%",  # go tool cover
    re.IGNORECASE | re.MULTILINE,
)


async def verify(site: Site, old: str, new: str, commands: bool = True) -> list[GateResult]:
    """The stop gate, once the schema's types are generated. All run, so that one fix does."""
    results = [await diff.guard_diff(site, old, new)]
    if commands and site.config.wants("stop"):
        results += [*await _static(site), *await _tests(site)]
        results += await _run_each(site, site.config.gates.extra)
    return list(filter(None, results))


async def pre_review(site: Site, old: str, new: str) -> GateReport:
    results = [
        *await _static(site),
        await diff.platform(site, old, new),
        await schema.freshness(site, old),
    ]
    return GateReport(list(filter(None, results)), await diff.warnings(site, old, new))


def coverage_in(output: str) -> float | None:
    found = _COVERAGE.findall(output)
    return float("".join(found[-1])) if found else None


async def _static(site: Site) -> list[GateResult]:
    quality = site.config.quality
    lines = {"typecheck": quality.typecheck_command, "lint": quality.lint_command}
    return await _run_each(site, lines)


async def _run_each(site: Site, lines: dict[str, str]) -> list[GateResult]:
    return [(await site.run(line)).result(gate, line) for gate, line in lines.items() if line]


async def _tests(site: Site) -> list[GateResult]:
    quality, results, output = site.config.quality, [], ""
    if line := quality.test_command:
        ran = await site.run(line)
        results, output = [ran.result("test", line)], ran.output
    measurable = quality.coverage_threshold and (line or quality.coverage_command)
    if not measurable or not all(result.passed for result in results):
        return results
    if line := quality.coverage_command:
        ran = await site.run(line)
        if ran.problem:
            return [*results, ran.result("coverage", line)]
        output = ran.output
    return [*results, _coverage(quality, output)]


def _coverage(quality: Quality, output: str) -> GateResult:
    least = quality.coverage_threshold
    if (figure := coverage_in(output)) is None:
        summary = (
            f"{quality.coverage_command or quality.test_command} prints no coverage total. In "
            f"{CONFIG_FILE}, set quality.coverage_command to one that does, or the threshold to 0"
        )
        return GateResult("coverage", False, summary, for_person=True)
    if figure < least:
        return GateResult("coverage", False, f"{figure:g}% is under {least:g}%", output[-4000:])
    return GateResult("coverage", True, f"{figure:g}%, of at least {least:g}%")
