import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.instance import ROOT
from tests.support.manual import PAGES, anchors, every_page, inline


def targets(page):
    """Files of the repository and anchors. Addresses on the web are not visited."""
    links = [token.attrs["href"] for token in inline(page, "link_open")]
    urls = map(urlsplit, links + [token.attrs["src"] for token in inline(page, "image")])
    return [
        ((page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment)
        for url in urls
        if not url.scheme
    ]


def broken(page):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


@pytest.mark.parametrize("page", **every_page)
def test_links_and_anchors_lead_somewhere(page):
    assert broken(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# A `b`, c\n[1](#a-b-c) [2](#d) ![3](e.png)")
    assert broken(page) == ["a.md#d", "e.png#"]


@pytest.mark.parametrize("page", **every_page)
def test_source_files_that_are_named_exist(page):
    source = re.compile(r"(iwf|components|scripts|bench|assets)/[\w/-]+\.(py|jsx?|css|sh|md)")
    named = [token.content for token in inline(page, "code_inline")]
    assert [name for name in named if source.fullmatch(name) and not (ROOT / name).exists()] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    listed = {path for path, _ in targets(index)} | {index}
    assert [page.name for page in PAGES if page.parent != ROOT and page not in listed] == []
