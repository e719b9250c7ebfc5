import sys

import psutil
import pytest

from iwf.api.events import Output
from iwf.errors import Refusal
from tests.support.instance import eventually


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_full_disk_refuses_clearly_and_loses_nothing(own_iwf, repo, tmp_path):
    go, printed = tmp_path / "go", tmp_path / "printed"
    script = f"until [ -e {go} ]; do sleep 0.05; done; seq 20000; touch {printed}"
    task = own_iwf.wait(own_iwf.add(repo, command=script), "running")
    server = psutil.Process(own_iwf.process.pid)
    unlimited = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (5000, unlimited[1]))
    go.touch()
    eventually(printed.exists)
    with pytest.raises(Refusal, match="Free some disk space"):
        own_iwf.add(repo, command="true")
    server.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    own_iwf.wait(task, "awaiting_review")
    assert [e.text for e in own_iwf.events(task, Output)] == [str(n + 1) for n in range(20000)]
    assert [t.id for t in own_iwf.task.list()] == [task.id]
