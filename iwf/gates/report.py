"""A report in words, for an agent or a terminal."""

from ..api.gates import GateReport
from ..tasks.text import one_line

_MEND = "Mend the causes without weakening a test or a gate. They run again when you are done."


def as_text(report: GateReport) -> str:
    lines = [f"{'ok' if r.passed else 'FAILED':6}  {r.gate}: {r.summary}" for r in report.results]
    lines += [f"note    {one_line(warning)}" for warning in report.warnings]
    if report.risk:
        lines.append(f"Risk: {report.risk.level or 'UNKNOWN'}")
        lines += [
            f"  {reason.level}: {reason.text} {one_line(', '.join(reason.paths[:5]))}".rstrip()
            for reason in report.risk.reasons
        ]
    lines += [f"\n--- {r.gate} ---\n{r.output}" for r in report.failures if r.output]
    return "\n".join(lines) or "No gate had anything to check."


def complaint(report: GateReport) -> str:
    """What the agent is told."""
    failures = as_text(GateReport(report.failures))
    return f"The project's gates failed, in round {report.round}:\n\n{failures}\n\n{_MEND}"
