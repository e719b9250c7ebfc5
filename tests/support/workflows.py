"""Workflows whose agent is a shell: each step's prompt is the script that it runs."""

import json

from .instance import eventually

SHELL = {"name": "sh", "provider": "custom", "command": "sh", "maxConcurrent": 8}


def step(key, script, *after, **fields):
    return {"id": key, "name": key, "agent": "sh", "prompt": script, "dependsOn": after, **fields}


def approval(key, *after, **fields):
    return step(key, "OK?", *after, type="approval", agent="", **fields)


def flow(*steps, **fields):
    return json.dumps({"name": "Flow", "agents": [SHELL], "steps": steps, **fields}, indent=1)


def start(iwf, repo, *steps, given=None, **fields):
    place = {"workspace": repo.path} if repo else {}
    text = flow(*steps, **fields)
    return iwf.client.workflow.run(text=text, inputs=given or {}, agree="yes", **place)


def rest(iwf, run, *until):
    return iwf.client.run.wait(run.id, until=until, timeout=60)


def finish(iwf, repo, *steps, **fields):
    return rest(iwf, start(iwf, repo, *steps, **fields), "succeeded")


def states(run):
    return {step.id: step.state for step in run.steps}


def outputs(run):
    return {step.id: step.output for step in run.steps}


def reach(iwf, run, key, state):
    """The step, once it is in `state`."""
    eventually(lambda: states(iwf.client.run.show(run.id))[key] == state, 90)
    return iwf.client.run.step(run.id, key).step


def changed(iwf, task_id):
    return [file.path for file in iwf.task.diff(task_id).files]
