"""The demo agent's program: python demo_agent.py FILE TITLE. It speaks a little stream-json.

Each message is noted in FILE. It asks a question if the message has the word "ask", and takes its
time if the message has the word "slowly". In a team it plays its role.
"""

import json
import os
import queue
import re
import sys
import threading
import time
from pathlib import Path
from typing import Any
from uuid import uuid4

Json = dict[str, Any]
QUESTION = "Should the notes be brief or detailed?"

messages: queue.Queue[Json] = queue.Queue()
replies: queue.Queue[Json] = queue.Queue()
interrupted = threading.Event()


def emit(kind: str, **fields: Any) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def say(text: str, pause: float) -> None:
    emit("stream_event", event={"type": "content_block_start"})
    for word in re.findall(r"\S+\s*", text):
        if interrupted.is_set():
            raise InterruptedError
        emit("stream_event", event={"type": "content_block_delta", "delta": {"text": word}})
        time.sleep(pause)


def report_tool(name: str, given: Json, result: str) -> None:
    call = {"type": "tool_use", "id": str(uuid4()), "name": name, "input": given}
    emit("assistant", message={"content": [call]})
    done = {"type": "tool_result", "tool_use_id": call["id"], "content": result}
    emit("user", message={"content": [done]})


def ask() -> str:
    question = {"question": QUESTION, "options": [{"label": "Brief"}, {"label": "Detailed"}]}
    request = {"tool_name": "AskUserQuestion", "input": {"questions": [question]}}
    emit("control_request", request_id=str(uuid4()), request={"subtype": "can_use_tool", **request})
    while not interrupted.is_set():
        if reply := replies.get():
            return str(reply["response"]["response"]["updatedInput"]["answers"][QUESTION])
    raise InterruptedError


def work(text: str, file: Path, title: str) -> None:
    pause = 0.4 if re.search(r"\bslowly\b", text, re.IGNORECASE) else 0.015
    say("I will look at what is here first, and then write up the task.", pause)
    names = sorted(path.name for path in Path().glob("[!.]*"))
    report_tool("Glob", {"pattern": "*"}, "\n".join(names))
    note = f"- {text.strip().splitlines()[0][:200]}\n"
    if re.search(r"\bask\b", text, re.IGNORECASE):
        note += f"- Style: {ask()}\n"
    before = file.read_text("utf-8", "replace") if file.exists() else f"# {title}\n\n"
    content = re.sub(r"(?m)^(<{7} .*|={7}|>{7} .*)\n", "", before) + note
    file.write_text(content, "utf-8")
    report_tool("Write", {"file_path": file.name, "content": content}, f"Wrote {file.name}")
    say(f"I wrote `{file.name}`. It is ready for your review.", pause)


def play_role(role: str, prompt: str) -> None:
    say(f"I am the {role}. I will read the spec and the handoffs, and then do my part.", 0.08)
    spec = os.environ["IWF_SPEC"] or "".join(re.findall(r"(?m)^- (\S+): ", prompt)[:1]) or "none"
    file = Path(os.environ["IWF_HANDOFF"].replace("SPEC-ID", spec))
    outcome, target = "success", "".join(re.findall(r"after you is `(\S+)`", prompt)) or "human"
    status: Json = {"notes": f"The demo {role} has done its part."}
    if spec == "none":
        target = "none"
    elif role == "builder":
        work(f"Built in turn {os.environ['IWF_SEQUENCE']}", Path(f"{spec}.md"), spec)
        status["unresolvedIssues"] = ["Must set the DEMO_KEY secret in production"]
    elif role == "reviewer" and not any(file.parent.glob("*-reviewer-*")):
        outcome, target = "failed", "builder"
        status["reviewFindings"] = {"blocking": [f"{spec}.md says nothing of an empty order."]}
    now, sequence = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), os.environ["IWF_SEQUENCE"]
    handoff = {
        "metadata": {"specId": spec, "agent": role, "timestamp": now, "sequence": int(sequence)},
        "status": {"outcome": outcome, **status},
        "nextAgent": {"target": target, "action": "Take it from here."},
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content := json.dumps(handoff, indent=2))
    report_tool("Write", {"file_path": str(file), "content": content}, f"Wrote {file}")


def listen() -> None:
    for line in map(json.loads, sys.stdin.buffer):
        if line["type"] == "user":
            messages.put(line)
        elif line["type"] == "control_response":
            replies.put(line)
        elif line["request"]["subtype"] == "interrupt":
            interrupted.set()
            replies.put({})


def main(name: str, title: str) -> None:
    threading.Thread(target=listen, daemon=True).start()
    while message := messages.get():
        interrupted.clear()
        emit("command_lifecycle", state="started", command_uuid=message["uuid"])
        emit("system", subtype="init", session_id="demo")
        free = {"demo": {"costUSD": 0}}
        try:
            if role := os.environ.get("IWF_ROLE"):
                play_role(role, message["message"]["content"])
            else:
                work(message["message"]["content"], Path(name), title)
            emit("result", model_usage_since_last_result=free)
        except InterruptedError:
            emit("result", terminal_reason="aborted")


if __name__ == "__main__":
    main(*sys.argv[1:])
