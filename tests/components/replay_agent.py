"""A stand-in for Claude Code that prints the lines of the file which its prompt names."""

import json
import sys
from pathlib import Path

for line in map(json.loads, sys.stdin):
    if line["type"] == "user":
        print(json.dumps({"type": "system", "subtype": "init", "session_id": "replay"}))
        print(Path(line["message"]["content"].split()[-1]).read_text(), flush=True)
