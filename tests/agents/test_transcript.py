import random

from iwf.agents.lines import CHUNK_BYTES, LineReader
from iwf.agents.transcript import PAGE_BYTES, Transcript
from iwf.api.events import Output


def test_it_matches_a_list_through_appends_truncations_and_reopening(tmp_path):
    chance, expected = random.Random(3), []
    transcript = Transcript(tmp_path / "task")
    for step in range(300):
        texts = [f"{step}\n\u2028é" * chance.randrange(4) for _ in range(chance.randrange(5))]
        transcript.append([Output(text) for text in texts])
        expected += texts
        if chance.random() < 0.1:
            del expected[chance.randrange(len(expected) + 1) :]
            transcript.truncate(len(expected))
        if chance.random() < 0.1:
            transcript.close()
            transcript = Transcript(tmp_path / "task")
        start, end = sorted(chance.randrange(len(expected) + 2) for _ in range(2))
        assert [event.text for event in transcript.read(start, end)[1]] == expected[start:end]


def test_a_page_is_bounded_in_bytes(tmp_path):
    transcript = Transcript(tmp_path / "task")
    transcript.append([Output(letter * PAGE_BYTES) for letter in "abc"])
    pages = [transcript.read(0, 3, from_end) for from_end in (False, True)]
    assert [(start, [e.text[0] for e in page]) for start, page in pages] == [(0, ["a"]), (2, ["c"])]


def test_lines_survive_any_cutting_and_any_restart():
    chance = random.Random(5)
    lines = [b"x" * chance.choice([0, 7, CHUNK_BYTES + 3]) + b"\r." for _ in range(60)]
    whole, written, got = b"\n".join(lines), 0, []

    def read(offset, size):
        return whole[offset : min(offset + size, written)]

    reader = LineReader(read, 0)
    while reader.offset < len(whole):
        written += chance.choice([1, 50, CHUNK_BYTES])
        got += reader.take(final=written >= len(whole))
        if chance.random() < 0.2:
            reader = LineReader(read, reader.offset)
    assert got == lines
