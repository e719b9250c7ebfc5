import random
from itertools import combinations
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo

LINES = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def shop(tmp_path):
    return Repo.create(tmp_path / "shop", {"a.txt": LINES, "b é.txt": LINES, "src/one.py": LINES})


def working(iwf, repo):
    """A task whose agent is still at work. The test makes its edits."""
    task = iwf.wait(iwf.add(repo, command="sleep 600"), "running")
    return task, Repo(task.worktree)


def edit(number, to="changed"):
    return LINES.replace(f"line {number}\n", f"{to}\n")


def clashes(iwf, task):
    return {clash.task: clash.files for clash in iwf.task.conflicts(task.id)}


def test_uncommitted_edits_conflict_only_where_git_says_so(iwf, shop):
    (one, first), (two, second), (far, third) = (working(iwf, shop) for _ in range(3))
    third.write({"b é.txt": edit(25)})
    eventually(lambda: iwf.task.show(far.id).lines_added == 1)
    first.write({"b é.txt": edit(2, "mine")})
    second.commit({"b é.txt": edit(2, "yours")})
    eventually(lambda: iwf.task.show(one.id).conflicts_with == [two.id])
    assert clashes(iwf, two) == {one.id: ["b é.txt"]}
    assert iwf.task.show(far.id).conflicts_with == []
    assert "b é.txt" in iwf.run("task", "conflicts", one.id).stdout

    first.write({"b é.txt": edit(12)})
    eventually(lambda: not iwf.task.show(two.id).conflicts_with)
    first.write({"b é.txt": edit(2, "mine again")})
    eventually(lambda: iwf.task.show(two.id).conflicts_with)
    iwf.task.discard(one.id)
    eventually(lambda: not any(iwf.task.show(t.id).conflicts_with for t in (one, two)))
    for task in (two, far):
        iwf.task.discard(task.id)


def test_a_clash_with_the_base_is_not_blamed_on_a_later_task(iwf, shop):
    early = iwf.reviewed(shop, "sed -i.bak 's/line 2$/early/' a.txt; rm a.txt.bak")
    shop.git("pack-refs", "--all")
    shop.commit({"a.txt": edit(2, "the user's")})
    eventually(lambda: iwf.task.show(early.id).base_conflicts == ["a.txt"])
    late = iwf.reviewed(shop, "echo more >> a.txt; echo late > new.txt")
    witness = iwf.reviewed(shop, "echo witness > new.txt")
    eventually(lambda: iwf.task.show(late.id).conflicts_with == [witness.id])
    assert clashes(iwf, early) == {None: ["a.txt"]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("git mv src lib", "echo new > src/two.py"),
        ("echo file > thing", "mkdir thing; echo in > thing/file"),
        ("rm a.txt", "echo more >> a.txt"),
    ],
)
def test_conflicts_that_share_no_line_are_found(iwf, shop, first, second):
    one, two = iwf.reviewed(shop, first), iwf.reviewed(shop, second)
    eventually(lambda: iwf.task.show(one.id).conflicts_with == [two.id])


def test_predictions_agree_with_real_merges(iwf, shop):
    chance = random.Random(5)
    steps = [
        *(f"sed -i.bak 's/line {n}$/by @/' a.txt; rm a.txt.bak" for n in (1, 2, 20)),
        *("git mv a.txt c.txt", "git mv src lib", "echo @ > src/@.py", "echo same > same.txt"),
    ]
    commands = ["; ".join(chance.sample(steps, 2)).replace("@", f"t{n}") for n in range(6)]
    tasks = [iwf.reviewed(shop, f"{command}; true") for command in commands]
    expected = {task.id: set() for task in tasks}
    trial = Repo(shop.path.parent / "trial")
    shop.git("clone", "-q", ".", trial.path)
    for one, other in combinations(tasks, 2):
        trial.git("reset", "-q", "--hard", one.head)
        try:
            trial.git("merge", "--no-edit", other.head)
        except AssertionError:
            expected[one.id].add(other.id)
            expected[other.id].add(one.id)
    assert 0 < sum(map(len, expected.values())) < 30
    eventually(lambda: {k: set(iwf.task.show(k).conflicts_with) for k in expected} == expected)


def test_the_radar_survives_a_restart_and_a_clean_up(own_iwf, shop):
    (one, first), (two, second) = (working(own_iwf, shop) for _ in range(2))
    first.write({"a.txt": edit(2, "mine")})
    own_iwf.kill()
    second.write({"a.txt": edit(2, "yours")})
    shop.commit({"other.txt": "moved on\n"})
    own_iwf.start()
    eventually(lambda: own_iwf.task.show(one.id).conflicts_with == [two.id])
    shop.git("gc", "-q", "--prune=now")
    second.write({"a.txt": edit(20)})
    eventually(lambda: not own_iwf.task.show(one.id).conflicts_with)


def test_an_update_that_is_clean_needs_no_agent(iwf, shop):
    task = iwf.reviewed(shop, "echo new > new.txt")
    shop.commit({"a.txt": edit(2)})
    updated = iwf.json("task", "update", task.id)
    assert (updated["state"], updated["turns"]) == ("awaiting_review", 1)
    assert Path(task.worktree, "a.txt").read_text() == edit(2)
    assert [file.path for file in iwf.task.diff(task.id).files] == ["new.txt"]


def test_an_update_has_the_agent_resolve_and_comes_back_for_review(iwf, shop):
    task = iwf.wait(iwf.add(shop, "Mine", title="Notes", runtime="demo"), "idle")
    tip = shop.commit({"notes.md": "The user's\n"})
    eventually(lambda: iwf.task.show(task.id).base_conflicts == ["notes.md"])
    iwf.task.update(task.id)
    assert iwf.wait(task, "awaiting_review").turns == 2
    assert shop.tip() == tip
    eventually(lambda: not iwf.task.show(task.id).base_conflicts)
    iwf.task.merge(task.id)
    assert "The user's" in shop.read("notes.md") and "Mine" in shop.read("notes.md")
    with pytest.raises(Refusal, match="it is merged"):
        iwf.task.update(task.id)
