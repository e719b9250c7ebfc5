from iwf.api.events import Text


def test_search_finds_phrases_that_were_streamed_in_pieces(iwf, repo):
    task = iwf.wait(iwf.add(repo, "Tidy the (aardvark)", runtime="demo"), "idle")
    (hit,) = iwf.client.log.search("READY FOR your", id=task.id).hits
    assert (hit.kind, hit.match, hit.after) == ("text", "ready for your", " review.")
    event = iwf.events(task)[hit.event]
    assert isinstance(event, Text) and event.text == "ready "
    across = iwf.client.log.search("(aardvark)")
    assert [(hit.task, hit.kind) for hit in across.hits] == [
        (task.id, "tool_call"),
        (task.id, "message"),
    ]


def test_search_covers_the_whole_history_in_pages(iwf, repo):
    task = iwf.reviewed(repo, r"printf 'a \033[31mneedle\033[0m one\n'; seq 20000; echo needle two")
    first = iwf.client.log.search("needle ", id=task.id, limit=1)
    assert ([hit.after for hit in first.hits], first.complete) == (["two"], False)
    rest = iwf.client.log.search("needle ", id=task.id, end=first.hits[0].event)
    assert ([(hit.before, hit.after) for hit in rest.hits], rest.complete) == (
        [("a ", "one")],
        True,
    )
