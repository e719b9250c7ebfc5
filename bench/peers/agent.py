"""The stand-in for Claude Code that every product runs. The file `job` in its home says what to do.

It stays alive afterwards, since Cline Kanban starts an agent again that has ended.
"""

import json
import sys
import time
from pathlib import Path

home = Path(sys.argv[1])
job = json.loads((home / "job").read_text())


def say(text):
    if any("stream-json" in argument for argument in sys.argv):
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        text = json.dumps({"type": "assistant", "message": message})
    print(text, flush=True)


for number in range(job.get("lines", 0)):
    say(f"line {number} " + "words " * 8)
for file in sorted(Path().glob("pkg*/*.py"))[: job.get("files", 0)]:
    file.write_text(file.read_text().replace("value", "edited", 20))
say("lastline")
say("working")  # which a card may show, so that only the log holds the line before
(home / "done").touch()
while not (home / "talk").exists():
    time.sleep(0.25)
due = time.time()
while True:
    say(f"{job['mark']}{time.time() * 1000:.0f} " + "words " * 8)
    due += 1 / job["rate"]
    time.sleep(max(0, due - time.time()))
