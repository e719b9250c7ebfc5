import pytest

from iwf.api.task import State, Task
from iwf.attempts.ranking import ranked, verdict_in


def test_an_unknown_cost_is_not_the_cheapest():
    usual = {"title": "", "workspace": "", "base": "", "state": State.DONE, "files_changed": 1}
    attempts = [
        Task(id="unpriced", lines_added=1, **usual),
        Task(id="cheap", lines_added=9, cost_usd=0.1, **usual),
    ]
    assert [ranked(attempts, cheapest)[0].id for cheapest in (False, True)] == ["unpriced", "cheap"]


@pytest.mark.parametrize(
    "words", ['I would keep 1, but: {"best": 2}', '{"best": "2"}', "Keep 1? No.\nKEEP: attempt 2"]
)
def test_a_verdict_is_read_in_either_form(words):
    assert verdict_in(words).best == "2"
