"""A stand-in for Claude Code. Its prompt is a number: timestamped lines a second, for ever."""

import json
import sys
import time

prompt = next(line for line in map(json.loads, sys.stdin) if line["type"] == "user")
rate = float(prompt["message"]["content"])
due = time.time()
while rate:
    content = [{"type": "text", "text": f"at {time.time() * 1000:.1f} " + "words " * 12}]
    print(json.dumps({"type": "assistant", "message": {"content": content}}), flush=True)
    due += 1 / rate
    time.sleep(max(0, due - time.time()))
time.sleep(3600)
