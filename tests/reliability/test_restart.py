def test_two_restarts_leave_what_was_seen_and_what_was_not(own_iwf, repo):
    iwf, verbs = own_iwf, own_iwf.task
    seen, unseen = (iwf.reviewed(repo, f"echo x >> {name}") for name in "ab")
    diff = verbs.diff(seen.id)
    verbs.seen(seen.id, diff.tree)
    verbs.mark(seen.id, "a", version=diff.files[0].new_mode + diff.files[0].new_blob)
    verbs.comment(unseen.id, "b", 1, "Not sent yet")

    def marks():
        inbox = [(item.task.id, item.reason) for item in iwf.client.inbox.list().items]
        of_tasks = [
            (verbs.viewed(t.id), verbs.comments(t.id), verbs.diff(t.id, scope="unseen").files)
            for t in (seen, unseen)
        ]
        return inbox, of_tasks

    before = marks()
    assert [bool(viewed) for viewed, _, _ in before[1]] == [True, False]
    for _ in range(2):
        iwf.restart()
        assert marks() == before
