import json
import shutil
from pathlib import Path

import pytest

PROFILES = {
    "kind": "gentle-pi.agent_model_profiles",
    "version": 1,
    "active": "cheap",
    "future": {"kept": "é"},
    "profiles": {
        "cheap": {
            "sdd-apply": {"model": "acme/m1", "thinking": "low", "tier": 2},
            "sdd-spec": "acme/m2",
            "workflow": {"steps": 3},
        },
        "deep": {"orchestrator": {"model": "scripted/scripted", "effort": "high"}},
    },
}
ROLE = (
    "---\r\nname: sdd-apply\r\n# mine\r\ndescription: >\r\n  Applies\r\n  a change\r\n"
    "tools:\r\n  - read\r\n---\r\nmodel: x\r\n"
)


class Files:
    def __init__(self, instance):
        pi = Path(instance.env["HOME"], ".pi")
        self.profiles, self.models = (
            pi / "gentle-ai" / f"{n}.json" for n in ("profiles", "models")
        )
        self.role = pi / "agent" / "agents" / "sdd-apply.md"
        for path, text in ((self.profiles, json.dumps(PROFILES)), (self.role, ROLE)):
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir(parents=True)
            path.write_bytes(text.encode())

    def stored(self):
        return json.loads(self.profiles.read_text())


@pytest.fixture
def gentle_files():
    return Files


@pytest.fixture
def files(iwf):
    return Files(iwf)
