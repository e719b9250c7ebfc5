"""The values that a run starts with."""

from collections.abc import Mapping

from ..errors import invalid
from .definition import Workflow


def filled_inputs(workflow: Workflow, given: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The values with the defaults filled in, and warnings about those that are not declared."""
    values = {entry.key: entry.default for entry in workflow.inputs}
    warnings = [f"The input {key[:80]!r} is not declared." for key in given if key not in values]
    values |= given
    if lacking := [e.key for e in workflow.inputs if e.required and not values[e.key].strip()]:
        raise invalid(
            " ".join([f"A required input is missing: {', '.join(lacking)}.", *warnings[:5]]),
            f"Give it with: --input {lacking[0]}=VALUE",
        )
    return values, warnings
