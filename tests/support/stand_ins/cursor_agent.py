"""Stands in for `agent acp`, after cursor.com/docs/cli/acp.

It plays the directives of the scripted model.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
import uuid
from itertools import count
from pathlib import Path

OPTIONS = [
    {"optionId": kind.replace("_", "-"), "name": kind, "kind": kind}
    for kind in ("allow_once", "allow_always", "reject_once")
]
MODELS = ["default[]", "composer[effort=high]"]
STORE = Path.home() / ".cursor" / "sessions"
settings = {"model": MODELS[0], "mode": "agent"}
replies, cancelled, numbers, logins = queue.Queue(), threading.Event(), count(), []


def write(**message):
    os.write(1, json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def update(kind, /, **fields):
    write(method="session/update", params={"update": {"sessionUpdate": kind, **fields}})


def say(text, kind="agent_message_chunk"):
    update(kind, content={"type": "text", "text": text})


def request(method, **params):
    write(id=next(numbers), method=method, params=params)
    return replies.get()["result"]["outcome"]


def use_tool(kind, title, act, **fields):
    call = {"toolCallId": uuid.uuid4().hex, "kind": kind, "title": title, **fields}
    update("tool_call", status="pending", **call)
    if (
        request("session/request_permission", toolCall=call, options=OPTIONS).get("optionId")
        != "allow-once"
    ):
        return "rejected"
    output = act()
    update(
        "tool_call_update",
        toolCallId=call["toolCallId"],
        status="completed",
        rawOutput={"stdout": output},
    )
    return output


def run(command):
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not cancelled.wait(0.02):
            pass
        process.kill()
        return "" if cancelled.is_set() else process.stdout.read()


def step(verb, rest, result, history):
    if verb == "write":
        name, _, text = rest.partition(" ")
        path, text = Path(name).absolute(), text + "\n"
        diff = {"type": "diff", "path": str(path), "oldText": None, "newText": text}
        return use_tool("edit", "Edit File", lambda: str(path.write_text(text)), content=[diff])
    if verb == "run":
        return use_tool("execute", f"`{rest}`", lambda: run(rest), rawInput={"command": rest})
    if verb == "ask":
        prompt, *labels = map(str.strip, rest.split("|"))
        options = [{"id": f"option-{label}", "label": label} for label in labels]
        asked = {"id": "q1", "prompt": prompt, "options": options, "allowMultiple": False}
        return json.dumps(request("cursor/ask_question", toolCallId="c", questions=[asked]))
    if verb == "plan":
        todos = [{"id": "1", "content": rest, "status": "in_progress"}]
        write(method="cursor/update_todos", params={"todos": todos, "merge": False})
        before = settings["mode"]
        outcome = request("cursor/create_plan", plan=rest, todos=todos)["outcome"]
        return f"{outcome}, from {before} to {settings['mode']} on {settings['model']}"
    if verb == "stream":
        for number in range(int(rest.split()[0])):
            time.sleep(float(rest.split()[1]))
            say(f"chunk{number} ")
    elif verb == "think":
        say(rest + "\n", "agent_thought_chunk")
    else:
        say({"result": result, "recall": json.dumps(history)}.get(verb, rest) + "\n")
    return result


def turn(request_id, params):
    text = [part["text"] for part in params["prompt"] if part["type"] == "text"][-1]
    file = STORE / params["sessionId"]
    history = [*json.loads(file.read_text()), text]
    file.write_text(json.dumps(history))
    result = ""
    for verb, rest in re.findall(r"^@(\w+) ?(.*)", text, re.MULTILINE) or [
        ("say", f"You said: {text}")
    ]:
        if not cancelled.is_set():
            result = step(verb, rest, result, history)
    write(id=request_id, result={"stopReason": "cancelled" if cancelled.is_set() else "end_turn"})


def config_options():
    values = {"model": MODELS, "mode": ["agent", "plan", "ask"]}
    return [
        {
            "id": key,
            "category": key,
            "type": "select",
            "currentValue": settings[key],
            "options": [{"value": v, "name": v} for v in values[key]],
        }
        for key in values
    ]


def reply_to(method, params):
    if method == "initialize":
        abilities = {"loadSession": True, "promptCapabilities": {"image": True}}
        return {"protocolVersion": 1, "agentCapabilities": abilities}
    if method == "authenticate":
        logins.append(params["methodId"])
        return {}
    if logins != ["cursor_login"]:
        raise PermissionError("Authentication required")
    if method == "session/new":
        STORE.mkdir(parents=True, exist_ok=True)
        (STORE / (session := uuid.uuid4().hex)).write_text("[]")
        return {"sessionId": session, "configOptions": config_options()}
    if method == "session/load":
        for text in json.loads((STORE / params["sessionId"]).read_text()):
            say(text, "user_message_chunk")
            say("Replayed.")
    elif method == "session/set_config_option":
        settings[params["configId"]] = params["value"]
    return {"configOptions": config_options()}


if "--version" in sys.argv:
    print("2026.1.0")
    sys.exit()
for message in map(json.loads, sys.stdin):
    if "method" not in message:
        replies.put(message)
    elif message["method"] == "session/cancel":
        cancelled.set()
    elif message["method"] == "session/prompt":
        cancelled.clear()
        threading.Thread(target=turn, args=(message["id"], message["params"]), daemon=True).start()
    else:
        try:
            write(id=message["id"], result=reply_to(message["method"], message["params"]))
        except OSError as error:
            code = -32000 if isinstance(error, PermissionError) else -32602
            write(id=message["id"], error={"code": code, "message": str(error)})
