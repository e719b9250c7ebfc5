"""Reading the manual's Markdown, with a real parser."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from .instance import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
every_page = {"argvalues": PAGES, "ids": [str(page.relative_to(ROOT)) for page in PAGES]}


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


def anchors(page):
    """As GitHub makes them from headings."""
    parsed, found = tokens(page), set()
    for opening, heading in pairwise(parsed):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children).lower()
            slug = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
            found.add(
                next(a for n in range(99) if (a := f"{slug}-{n}" if n else slug) not in found)
            )
    return found


def messages():
    """The first column of the troubleshooting page."""
    parsed = tokens(ROOT / "docs" / "troubleshooting.md")
    for row, cell in zip(parsed, parsed[2:], strict=False):
        if row.type == "tr_open" and [child.type for child in cell.children] == ["code_inline"]:
            yield cell.children[0].content
