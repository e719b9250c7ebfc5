import pytest

from iwf.errors import Refusal


@pytest.fixture
def three(iwf, repo):
    return [iwf.add(repo, name, start=False, command="true").id for name in "ABC"]


def arrows(*pairs):
    return [{"source": source, "target": target} for source, target in pairs]


def shapes(iwf, ids):
    return [(task.after, task.position, task.state) for task in map(iwf.task.show, ids)]


def test_removing_from_the_graph_takes_every_arrow_and_is_undone_whole(iwf, three):
    a, b, c = three
    iwf.client.board.edit(link=arrows((a, b), (b, c)), positions={b: (10, 20)})
    before = shapes(iwf, three)
    edit = iwf.client.board.edit(loosen=[b, c])
    assert shapes(iwf, three) == [({}, None, "todo")] * 3
    iwf.client.board.undo(edit)
    assert shapes(iwf, three) == before
    with pytest.raises(Refusal, match="no longer"):
        iwf.client.board.undo(edit)


def test_a_refused_edit_changes_nothing(iwf, three):
    a, b, c = three
    before = shapes(iwf, three)
    with pytest.raises(Refusal, match="cycle"):
        iwf.client.board.edit(positions={a: (1, 2)}, link=arrows((a, b), (b, c), (c, a)))
    with pytest.raises(Refusal, match="no task"):
        iwf.client.board.edit(positions={a: (1, 2)}, loosen=["nope"])
    with pytest.raises(Refusal, match="positions"):
        iwf.client.board.edit(positions={a: (1e300, 2)})
    assert shapes(iwf, three) == before


def test_undo_keeps_later_changes_and_makes_no_cycle(iwf, three):
    a, b, c = three
    linked = iwf.client.board.edit(link=arrows((a, c)))
    iwf.task.link(b, c)
    iwf.client.board.undo(linked)
    assert list(iwf.task.show(c).after) == [b]
    unlinked = iwf.client.board.edit(unlink=arrows((b, c)))
    iwf.task.link(c, b)
    with pytest.raises(Refusal, match="cycle"):
        iwf.client.board.undo(unlinked)


def test_no_edit_starts_a_task_and_a_started_one_gets_its_arrows_back(iwf, repo):
    first = iwf.reviewed(repo, "touch a")
    second = iwf.add(repo, command="touch b", after=[first.id])
    blocker, third = (iwf.add(repo, start=False, command="true") for _ in range(2))
    iwf.client.board.edit(link=arrows((first.id, third.id), (blocker.id, third.id)))
    iwf.task.merge(first.id)
    iwf.wait(second, "awaiting_review")
    edit = iwf.client.board.edit(loosen=[blocker.id, second.id])
    assert iwf.task.show(third.id).state == "todo"
    iwf.client.board.undo(edit)
    assert list(iwf.task.show(second.id).after) == [first.id]
