import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from iwf.errors import Refusal
from iwf.git.answers import remembered
from iwf.git.repository import Repository

ONE, TWO = "1" * 40, "2" * 64


def test_ids_are_asked_about_once_and_names_and_failures_every_time(tmp_path):
    asked, repository = [], Repository(tmp_path)

    @remembered
    async def ask(_repository, old, new):
        asked.append(new)
        await asyncio.sleep(0)
        if len(asked) == 1:
            raise Refusal("Not now.")
        return [old] * (20_000 if old == TWO else 1)

    async def story():
        with pytest.raises(Refusal):
            await ask(repository, ONE, TWO)
        impatient, patient = (asyncio.ensure_future(ask(repository, ONE, TWO)) for _ in range(2))
        await asyncio.sleep(0)
        impatient.cancel()
        assert await patient == await ask(repository, ONE, TWO) == [ONE]
        for _ in range(2):
            await ask(repository, ONE, "HEAD")
        assert asked == [TWO, TWO, "HEAD", "HEAD"]
        for _ in range(2):
            await ask(repository, TWO, ONE)  # so large that it leaves room for no other
        await ask(repository, ONE, TWO)
        assert asked[4:] == [ONE, TWO]

    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, story()).result()
