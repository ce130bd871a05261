"""Reading Kagi's HTML. A page is judged by its structure, since a snippet can say anything."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from attrs import frozen

from trio_bridge.calls import CallError
from trio_bridge.kagi import failures

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

# The parser cannot be interrupted, and its time grows with the square of a page's depth, and of one
# tag's attributes. A page of 44 results has about 3,300 tags.
MAX_PAGE_TAGS = 15_000
MAX_TAG_ATTRIBUTES = 500

_CROWDED_TAG = re.compile(
    r"""<[a-z][^\s<>]*+(?>\s+[^\s<>="']+(?:=(?:"[^"]*"|'[^']*'|[^\s<>]+))?){%d}"""  # noqa: UP031
    % (MAX_TAG_ATTRIBUTES + 1),
    re.IGNORECASE,
)
# HTML copies each of these that is left open into every later paragraph, which can take gigabytes.
_FORMATTING = re.compile(
    r"(</?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])", re.IGNORECASE
)
_RESULTS = "._0_main-search-results"
_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


@frozen
class Result:
    title: str
    url: str
    published: str
    snippet: str


def read_results(html: bytes, limit: int) -> list[Result]:
    """The page's first results. The list is empty only if Kagi says that it found nothing."""
    page = _parse(html)
    has_results = page.css_first(_RESULTS) is not None
    if not has_results and (obstacle := _obstacle(page)):
        raise obstacle
    # A reply that states no length just stops, and the parser would close whatever was open.
    if b"<html" in html.lower() and b"</html" not in html.lower():
        raise failures.cut_short()
    if not has_results:
        raise failures.changed_layout("it is not a results page")
    main, same_site = page.css("div.search-result"), page.css(".sr-group .__srgi")
    if not (main or same_site) and page.css_first(".not-found-box") is not None:
        return []
    results = list(islice(_results(main, "a.__sri_title_link"), limit))
    # Same-site results only ever follow a main one, so alone they show that those were missed.
    if not results:
        raise failures.changed_layout("no main result on the page has the known form")
    # This is the order that kagi-ken-mcp lists them in.
    return list(islice(chain(results, _results(same_site, ".__srgi-title a")), limit))


def find_obstacle(html: bytes) -> CallError | None:
    """The error for a page that stands in the way of what was asked for."""
    return _obstacle(_parse(html))


def plain_text(html: str) -> str:
    """The words of an HTML fragment, a line for each block."""
    page = _parse(html)
    for block in page.css("p, li, div, tr, h1, h2, h3, h4, h5, h6"):
        block.insert_after("\n")
    return "\n".join(filter(None, map(_collapse, page.text().splitlines())))


def _parse(html: bytes | str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser  # On first use, to keep start-up quick.

    text = html if isinstance(html, str) else html.decode(errors="replace")
    if text.count("<") > MAX_PAGE_TAGS:
        raise failures.oversized(f"{MAX_PAGE_TAGS:,} tags")
    if _CROWDED_TAG.search(text):
        raise failures.oversized(f"{MAX_TAG_ATTRIBUTES} attributes in one tag")
    page = LexborHTMLParser(_FORMATTING.sub(r"\1span", text))
    page.strip_tags(["script", "style"])
    for line_break in page.css("br"):
        line_break.insert_after("\n")
    return page


def _obstacle(page: "LexborHTMLParser") -> CallError | None:
    # The form comes first, since a sign-in page may carry a captcha of its own.
    if page.css_first('form[action^="/loginname"]') is not None:
        return failures.sign_in()
    if page.css_first(".cf-turnstile") is not None:
        return failures.captcha()
    return None


def _results(blocks: "list[LexborNode]", link_selector: str) -> Iterator[Result]:
    return filter(None, (_result(block, link_selector) for block in blocks))


def _result(block: "LexborNode", link_selector: str) -> Result | None:
    link = block.css_first(link_selector)
    if link is None:
        return None
    title, url = _text(link), _collapse(link.attributes.get("href") or "")
    if not title or not _ABSOLUTE.match(url):
        return None
    published = _text(block.css_first("span.__sri-time"))
    while (extra := block.css_first("span.__sri-time, a.summarize-link")) is not None:
        extra.decompose()
    return Result(title, url, published, _text(block.css_first(".__sri-desc")))


def _text(node: "LexborNode | None") -> str:
    return "" if node is None else _collapse(node.text())


def _collapse(text: str) -> str:
    return " ".join(text.split())
