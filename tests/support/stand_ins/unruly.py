"""An agent that misbehaves as its prompt says. It speaks Claude Code's protocol."""

import json
import os
import sys
import time
from pathlib import Path

STARTS = Path.home() / "starts"


def write(**line):
    sys.stdout.buffer.write(json.dumps(line).encode() + b"\n")
    sys.stdout.flush()


def say(text, **more):
    write(type="assistant", message={"content": [{"type": "text", "text": text}]}, **more)


def ask():
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make \ud83d"}}
    write(type="control_request", request_id="q", request=request)


def noisy():
    huge = {"type": "assistant", "message": {"content": [{"type": "text", "text": "x" * 10**7}]}}
    data = (
        json.dumps(huge).encode() + b'\nnot JSON\n{"type":"from_the_future"}\n\xff\xfe odd\n[1]\n'
    )
    for start in range(0, len(data), 999_983):
        sys.stdout.buffer.write(data[start : start + 999_983])
        sys.stdout.flush()
        sys.stderr.write("warning\n" * 2000)


def limited():
    tomorrow = time.time() + 86_400
    write(type="rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": tomorrow})
    say("You've hit your limit", error="rate_limit")
    write(type="result", subtype="success", is_error=False, result="You've hit your limit")
    sys.exit()


def logged_out():
    say("Not logged in", error="authentication_failed")
    write(type="result", subtype="success", is_error=True, result="Not logged in")
    sys.exit()


def asks_and_dies():
    ask()
    while not Path("die").exists():
        time.sleep(0.02)
    os._exit(3)


def asks():
    ask()
    say(json.loads(sys.stdin.readline())["response"]["response"]["behavior"])


def slow():
    while not Path("go").exists():
        time.sleep(0.02)


with STARTS.open("a") as starts:
    print(os.environ.get("IWF_TASK"), *sys.argv[1:], file=starts)
if Path("cannot-start").exists():
    sys.exit("error: the config is broken")
for line in map(json.loads, iter(sys.stdin.readline, "")):
    if line["type"] == "user":
        prompt = line["message"]["content"]
        if prompt == "silent":
            sys.exit()
        write(type="system", subtype="init", session_id="good")
        write(type="command_lifecycle", command_uuid=line["uuid"], state="started")
        globals().get(prompt, lambda prompt=prompt: say(f"got {prompt}\n"))()
        write(type="result", subtype="success", is_error=False)
