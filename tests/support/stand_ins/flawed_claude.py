"""A stand-in for Claude Code whose flaws are chosen by each message.

A message that begins with `! ` has its first line run. Any other is echoed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def emit(**line):
    print(json.dumps(line), flush=True)


def say(text):
    emit(type="assistant", message={"content": [{"type": "text", "text": text}]})


def stream(text, size):
    emit(type="stream_event", event={"type": "content_block_start"})
    for start in range(0, len(text), size):
        delta = {"type": "text_delta", "text": text[start : start + size]}
        emit(type="stream_event", event={"type": "content_block_delta", "delta": delta})


def ask(command):
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": command}}
    emit(type="control_request", request_id="q", request=request)
    reply = next(line for line in LINES if line["type"] == "control_response")
    return reply["response"]["response"]["updatedInput"]["command"]


def until(path):
    while not Path(path).exists():
        time.sleep(0.02)


def background(line):
    return subprocess.Popen(line, shell=True, start_new_session=True, stdin=subprocess.DEVNULL)


def costs(usd):
    RESULT["model_usage_since_last_result"] = {"model": {"costUSD": usd}}


def rate_limited(seconds):
    info = {"status": "rejected", "resetsAt": time.time() + seconds}
    emit(type="rate_limit_event", rate_limit_info=info)
    RESULT.update(is_error=True, api_error_status=429, result="Limit reached")


if __name__ == "__main__":
    LINES, RESULT = map(json.loads, sys.stdin), {}
    for line in LINES:
        if line["type"] == "user":
            emit(type="system", subtype="init", session_id="talk")
            content = line["message"]["content"]
            text = content if isinstance(content, str) else json.dumps(content)
            RESULT.clear()
            if text.startswith("! "):
                exec(text[2:].partition("\n")[0], globals() | {"os": os})
            else:
                say(f"Read: {text}")
            emit(type="result", **RESULT)
