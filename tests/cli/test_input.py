import pytest

PROMPT = "Café crème\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_prompt_is_the_same_however_it_was_saved(iwf, repo, encoding):
    added = iwf.json("task", "add", "-", cwd=repo.path, stdin=PROMPT.encode(encoding))
    assert iwf.task.show(added["id"]).prompt == PROMPT


def test_a_prompt_in_an_unnamed_encoding_is_refused_and_not_garbled(iwf, repo):
    done = iwf.run("task", "add", "-", cwd=repo.path, stdin=PROMPT.encode("cp1252"), check=False)
    assert done.returncode and "The prompt is not UTF-8" in done.stderr
