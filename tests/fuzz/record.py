"""Record what the real agent CLIs print, as the fuzzer's seeds: python -m tests.fuzz.record"""

import gzip
import json
import tempfile
from pathlib import Path

from iwf.api.events import Asked
from tests.support.conversation import Conversation
from tests.support.instance import PATH, ROOT
from tests.support.programs import agent_environment, scripted_model_port
from tests.support.repo import Repo

CORPUS = Path(__file__).with_name("agent_lines.json.gz")
NAMES = ("claude", "codex", "pi", "gemini", "opencode", "cursor")
PROMPTS = ("@think hm\n@write a.txt hi\n@say done", "@run echo hi\n@result", "@fail 400")


def shape(value):
    if isinstance(value, dict):
        kinds = ("type", "subtype", "method", "sessionUpdate")
        return {key: part if key in kinds else shape(part) for key, part in value.items()}
    return [*map(shape, value[:1])] if isinstance(value, list) else None


def short(value):
    if isinstance(value, dict):
        return {key: short(part) for key, part in list(value.items())[:30]}
    if isinstance(value, list):
        return [*map(short, value[:2])]
    return value[:60] if isinstance(value, str) else value


def record(name, port):
    """One line of each shape, with the codec's state before it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env = {"HOME": folder, "PATH": PATH} | agent_environment(name, Path(folder), port)
        agent = Conversation(name, env, Repo.create(Path(folder, "repo")), {"permissions": "ask"})
        asks = ("@ask Which? | Left | Right",) if name == "claude" else ()
        for prompt in (*asks, *PROMPTS):
            rest = agent.send(prompt)
            while isinstance(rest, Asked):
                rest = agent.answer(rest, "allow")
        agent.close()

    def neutral(data):
        return json.loads(data.decode().replace(folder, "/tmp/agent").replace(str(ROOT), "/iwf"))

    pairs = [(neutral(state), short(neutral(line))) for state, line in agent.lines]
    return list({json.dumps(shape(line)): (state, line) for state, line in pairs}.values())


if __name__ == "__main__":
    with scripted_model_port() as model:
        lines = {name: record(name, model) for name in NAMES}
    CORPUS.write_bytes(gzip.compress(json.dumps(lines).encode(), mtime=0))
    print({name: len(found) for name, found in lines.items()})
