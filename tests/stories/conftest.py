from typing import NamedTuple

import pytest

from iwf.api.events import Text
from tests.support.instance import ROOT
from tests.support.repo import Repo


class Story(NamedTuple):
    """Two tasks, and a third that waits for both, on a clone of this repository."""

    clone: Repo
    asks: str = "Write the first file\n@ask Which colour? | Red | Blue\n@write first.txt one"
    runs: str = (
        "Run a command\n@run python3 -c \"open('second.txt','a').write('two')\"\n@stream 60 0.1"
    )
    joins: str = "Join them\n@run cat first.txt second.txt\n@result"

    def check(self, iwf, first, second, third):
        """Every event came once, each agent started once, and the third saw both changes."""
        texts = [
            [e.text for e in iwf.client.events(key) if isinstance(e, Text)]
            for key in (second, third)
        ]
        assert "".join(texts[0]).split() == [f"chunk{n}" for n in range(60)]
        assert "".join(texts[1]).split() == ["one", "two"]
        for key in (first, second, third):
            assert len(list((iwf.home / "launches").glob(f"{key}-*"))) == 1
        assert (self.clone.read("first.txt"), self.clone.read("second.txt")) == ("one\n", "two")
        assert self.clone.git("status", "--porcelain") == ""


@pytest.fixture
def story(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    Repo(tmp_path).git("-c", "safe.directory=*", "clone", "-q", ROOT, "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("switch", "-qC", "main")
    return Story(clone)
