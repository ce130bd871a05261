"""Every relative link in the Markdown files leads to a file, and every anchor to a heading."""

import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.project import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_in(page):
    """As GitHub makes them: lower case, no punctuation, and hyphens for spaces."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links_in(page):
    for link in re.findall(r"\]\(([^\s)]+)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        url = urlsplit(link)
        if not url.scheme:
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors_in(target)):
                yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert list(broken_links_in(page)) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# `pair --off`, it's\n```sh\n# comment\n```\n"
        '[ok](#pair---off-its) [ok](a.md "title") [ok](https://example.com) `[ok](code)`\n'
        "[`bad`](b.md) [bad](a.md#comment)\n"
    )
    assert list(broken_links_in(page)) == ["b.md", "a.md#comment"]
