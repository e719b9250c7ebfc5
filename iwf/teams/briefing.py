"""What a role is told. No I/O."""

import re
from datetime import UTC, datetime

from ..advisers.answer import shortened
from ..api.specs import Handoff
from ..api.teams import Candidate
from . import lanes
from .documents import iso, pretty
from .records import DEPLOYER, ENDS, Assignment, Charter, SpecRecord

_LONGEST_QUOTE = 60_000
_MOST_CANDIDATES = 200
_HANDING_OFF = """## Your limits and your handoff

The team is: {team}. The next role after you is `{after}`.
You may change {lane}. iwf checks your turn's diff, and undoes anything else.
Stay on this branch, and do not merge or push.

End your turn by writing one handoff to `{file}`, or by giving it to iwf's handoff_submit tool:

```json
{example}```

`outcome` is success, approved, partial, blocked or failed; only `failed` sends work back.
`target` is a role, or `human`, which ends the spec. Add whichever of these apply:
status.unresolvedIssues, status.deviationsFromPlan, status.reviewFindings{{blocking, medium, low}},
nextAgent.knownIssues, deliverables{{filesReviewed, testsStatus{{passed, failed, skipped}}}},
deploymentInstructions{{preDeploySteps, postDeploySteps, manualSteps, noNewMigrations, noNewSecrets,
noNewWranglerVars}}. Lists hold sentences. What a person must do goes in manualSteps."""
_PICK = """No spec is chosen yet. Pick the one that should be built next{focus}, and put its id in
place of SPEC-ID. If there is none, hand off to `none` with the specId `none`."""
RESULT = """This branch holds a team's work on the spec {spec}, whose roles are done.
Do only what the next message asks."""


def handoff_file(spec: SpecRecord, charter: Charter, role: str, now: float) -> str:
    time = datetime.fromtimestamp(now, UTC).strftime("%Y%m%dT%H%M%SZ")
    return f"{charter.folder(spec.id or 'SPEC-ID')}/{spec.sequence:03}-{role}-{time}.json"


def prompt(
    spec: SpecRecord, charter: Charter, due: Assignment, file: str, now: float, runtime: str | None
) -> str:
    role, spec_id = charter.roles[due.role], spec.id or "SPEC-ID"
    example = {
        "metadata": {
            "specId": spec_id,
            "agent": role.name,
            "timestamp": iso(now),
            "sequence": spec.sequence,
        },
        "status": {"outcome": "success", "notes": "What you did and found"},
        "nextAgent": {"target": charter.after(role.name), "action": "What to do", "context": ""},
    }
    handing_off = _HANDING_OFF.format(
        team=", ".join(charter.roles),
        after=charter.after(role.name),
        lane=lanes.in_words(role),
        file=file,
        example=pretty(example),
    )
    # Claude Code reads the project's rules by itself.
    rules = "" if runtime == "claude" else shortened(charter.rules, _LONGEST_QUOTE)
    parts = (role.prompt.strip(), _project(charter, role.name), rules, _spec(spec, charter))
    return "\n\n".join(filter(None, (*parts, due.letter.strip(), handing_off)))


def letter(handoff: Handoff, *notes: str) -> str:
    what = "sends the work back to you" if handoff.rejection else "hands off to you"
    what = "ended it" if handoff.target in ENDS else what
    quoted = shortened(pretty(handoff.document), _LONGEST_QUOTE, f"Read {handoff.file}.")
    opening = f"## The {handoff.role} {what}\n\n```json\n{quoted.strip()}\n```"
    return "\n\n".join([opening, *filter(None, notes)])


def with_note(due: Assignment, note: str) -> Assignment:
    said = f"\n\n## From the user\n\n{note.strip()}" if note.strip() else ""
    return Assignment(due.role, due.letter + said, due.urgent)


def picking(focus: str, backlog: list[Candidate], taken: list[str]) -> str:
    parts = [_PICK.format(focus=f", with this focus: {focus.strip()}" if focus.strip() else "")]
    if backlog:
        parts += ["These are not taken yet:"]
        parts += [f"- {each.id}: {each.file}" for each in backlog[:_MOST_CANDIDATES]]
    if taken:
        parts.append(f"Do not pick these, which are taken: {', '.join(taken[-_MOST_CANDIDATES:])}.")
    return "\n".join(parts)


def _project(charter: Charter, role: str) -> str:
    config = charter.config
    facts = {
        "Project": " — ".join(filter(None, (config.project.name, config.project.description))),
        "Stack": ", ".join(filter(None, (config.stack.runtime, config.stack.framework))),
        "Typecheck": config.quality.typecheck_command,
        "Lint": config.quality.lint_command,
        "Test": config.quality.test_command,
        "Deploy": config.stack.deploy_command if role == DEPLOYER else "",
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)


def _spec(spec: SpecRecord, charter: Charter) -> str:
    parts = [f"## The spec {spec.id}".strip(), spec.picking, spec.context.strip()]
    if charter.text:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", charter.text))])
        text = shortened(charter.text, _LONGEST_QUOTE, "Read the file.")
        parts.append(f"From {spec.file}:\n\n{fence}\n{text}\n{fence}")
    elif spec.id and not spec.context.strip():
        parts.append("iwf found no file for it. Look for it in the repository.")
    if spec.head:
        parts.append(
            f"Earlier handoffs are in {charter.folder(spec.id)}/. The team's work so far is "
            f"`git diff {spec.base}...HEAD`."
        )
    return "\n\n".join(filter(None, parts))
