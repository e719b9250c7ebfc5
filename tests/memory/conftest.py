import pytest

from tests.support.instance import eventually
from tests.support.teams import handoff, once, run, team

FINDINGS = {
    "blocking": ["The password is compared with == in auth/login.py, which leaks timing"],
    "low": ["Prices lose a cent to rounding"],
}


class History:
    """A team whose reviewer rejects each spec once."""

    def __init__(self, iwf, repo, **scripts):
        self.iwf, self.repo = iwf, repo
        build = 'mkdir -p auth; echo "$IWF_SEQUENCE" | tee -a auth/login.py >> cart.py'
        reject = handoff("builder", "failed", "Mend it", {"reviewFindings": FINDINGS})
        roles = {
            "builder": f"{build}; {handoff('reviewer', action='Review the café checkout')}",
            "reviewer": once(reject, handoff("tester", "approved")),
            "tester": handoff(
                "human",
                action="Shipping labels print on the warehouse printer",
                deliverables={"testsStatus": {"passed": 2**63 + 1}},
            ),
        }
        self.workspace = team(iwf, repo, **roles | scripts)

    def run(self, spec_id="A-1", **options):
        spec = run(self.iwf, self.repo, spec_id, **options)
        eventually(lambda: len(self.search("", spec=spec_id)) == spec.handoffs)
        return spec

    def search(self, query, **options):
        return self.iwf.client.memory.search(query, workspace=self.workspace, **options)


@pytest.fixture(scope="session")
def history_of():
    return History
