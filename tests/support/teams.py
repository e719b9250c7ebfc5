"""A team of shell scripts, each a real process in a real worktree."""

import json
import shlex

ROLES = ("planner", "builder", "reviewer", "tester", "deployer", "docs")
HANDOFFS = "docs/agent-comms"


def handoff(target, outcome="success", action="Go on", status=None, **more):
    """A shell line that writes this turn's handoff."""
    document = {
        "metadata": {
            "specId": "@SPEC@",
            "agent": "@ROLE@",
            "timestamp": "@NOW@",
            "sequence": "@N@",
        },
        "status": {"outcome": outcome, **(status or {})},
        "nextAgent": {"target": target, "action": action},
        **more,
    }
    text = shlex.quote(json.dumps(document)).replace('"@N@"', "'$IWF_SEQUENCE'")
    text = text.replace("@SPEC@", "'$IWF_SPEC'").replace("@ROLE@", "'$IWF_ROLE'")
    text = text.replace("@NOW@", "'$(date -u +%Y-%m-%dT%H:%M:%SZ)'")
    return f'mkdir -p "${{IWF_HANDOFF%/*}}" && printf %s {text} > "$IWF_HANDOFF"'


def once(first, then):
    """`first` in a role's first turn on a spec, and `then` in its later ones."""
    earlier = (
        f'ls {HANDOFFS}/"$IWF_SPEC"/*-"$IWF_ROLE"-*.json 2>/dev/null | grep -vqF "$IWF_HANDOFF"'
    )
    return f"if {earlier}; then {then}; else {first}; fi"


def told(words, then, otherwise):
    """`then` if the turn's input has these words, as it has once the turn was sent back."""
    return f"if grep -qF {shlex.quote(words)} {{{{promptFile}}}}; then {then}; else {otherwise}; fi"


def team(iwf, repo, count=4, config="", **scripts):
    """Give `repo` a team of `count` roles. Each passes on, unless it is given another script.

    The builder adds a line to SPEC.txt. Returns the workspace's name.
    """
    repo.commit({".claude/project-config.yaml": f"agents:\n  count: {count}\n{config}"})
    name = iwf.client.team.init(workspace=repo.path, commit=True).workspace
    roles = ROLES[:count]
    lines = dict(zip(roles, map(handoff, [*roles[1:], "human"]), strict=True))
    lines["builder"] = f'echo "$IWF_SEQUENCE" >> "$IWF_SPEC.txt"; {lines["builder"]}'
    cast = {role: f"{role} of {name}" for role in lines | scripts}
    for role, line in (lines | scripts).items():
        iwf.client.agent.add(cast[role], command=line)
    iwf.client.team.set(workspace=name, agent=cast)
    return name


def rest(iwf, spec, *states):
    """The spec, once it has ended or needs a person."""
    return iwf.client.spec.wait(spec.key, until=states, timeout=120)


def run(iwf, repo, spec_id="A-1", **options):
    return rest(iwf, iwf.client.spec.start(spec_id, workspace=repo.path, **options))


def route(spec):
    return [turn.role if turn.kind == "turn" else turn.kind for turn in spec.turns]
