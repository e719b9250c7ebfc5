"""An hour of watching 50 open pull requests, with iwf's pauses shortened 120 times."""

import time

from iwf.forge.pace import SHORTEST_SECONDS
from tests.support.services.github import GitHubStandIn

from .rig import rig

PULLS, SPEED_UP = 50, 120


def measure():
    with rig(files=1) as (iwf, repo), GitHubStandIn(repo) as github:
        github.connect(iwf)
        for number in range(PULLS):
            task = iwf.reviewed(repo, f"echo {number} > {number}")
            iwf.client.pr.push(task.id)
            github.ci[task.head] = github.passed
            iwf.client.pr.create(task.id)
        iwf.env["IWF_FORGE_SECONDS"] = f"{SHORTEST_SECONDS / SPEED_UP:.4f}"
        iwf.restart()  # the worst case: nothing is cached, and each starts at the quickest pace
        github.statuses.clear()
        time.sleep(3600 / SPEED_UP)
        sent, free = len(github.statuses), github.statuses.count(304)
        label = f"GitHub requests in an hour, {PULLS} open pull requests"
        yield label, f"{sent - free} of the limit of 5,000, and {free} free 304s"
