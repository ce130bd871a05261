import json

import pytest
from attrs import astuple
from hypothesis import given
from hypothesis import strategies as st

from tests.kagi.synthetic import CAPTCHA, NOTHING_FOUND, SIGN_IN, page, result, sub_result
from trio_bridge.calls import CallError
from trio_bridge.kagi.page import MAX_PAGE_TAGS, MAX_TAG_ATTRIBUTES, Result, _parse, read_results


def read(html, limit=50):
    return read_results(html.encode(), limit)


@pytest.mark.parametrize("name", ["search_2025-08", "search_2026-07", "search_2026-09_excerpt"])
def test_captured_pages_give_their_expected_results(shared, name):
    folder = shared / "kagi/fixtures"
    expected = json.loads((folder / f"{name}.expected.json").read_bytes())["results"]
    assert list(map(astuple, read_results((folder / f"{name}.html").read_bytes(), 50))) == [
        (each["title"], each["url"], each["published"] or "", each["snippet"]) for each in expected
    ]


def test_captured_pages_without_results(shared):
    folder = shared / "kagi/fixtures"
    assert read_results((folder / "search_no_results.html").read_bytes(), 10) == []
    for name, message in [("turnstile", "captcha"), ("signin_excerpt", "sign in")]:
        with pytest.raises(CallError, match=message):
            read_results((folder / f"{name}.html").read_bytes(), 10)


def test_main_results_come_first_and_once_and_the_limit_counts_only_readable_ones():
    group = f'<div class="sri-group">{result("One")}{sub_result("Sub")}</div>'
    widget = '<div class="_0_SRI"><a class="__sri_title_link" href="https://a.example">W</a></div>'
    html = page(result(""), result("No link", url=""), group, widget, result("Two"))
    assert [each.title for each in read(html)] == ["One", "Two", "Sub"]
    assert [each.title for each in read(html, 2)] == ["One", "Two"]


def test_a_stray_end_tag_loses_no_result():
    html = page(result("One"), "</div>", result("Two"))
    assert [each.title for each in read(html)] == ["One", "Two"]


def test_text_is_decoded_once_and_cleaned():
    url = "https://example.com/?a=1&copy=2"
    snippet = "Sum<b>marize</b>\n &amp;lt;p&amp;gt;<br>日本語<script>x()</script>"
    assert read(page(result(" A\n &amp; B ", url, snippet, " 2 days ago "))) == [
        Result("A & B", url, "2 days ago", "Summarize &lt;p&gt; 日本語")
    ]


def test_a_page_is_judged_by_structure_and_not_by_words():
    assert len(read(page(result("Welcome to Kagi", snippet="cf-turnstile /loginname")))) == 1
    assert len(read(page(result("Found"), '<div class="cf-turnstile"></div>'))) == 1
    assert read(NOTHING_FOUND) == []


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<h1>We haven't found anything.</h1>",
        page(),
        page(result("A").replace("search-result", "search-result-2")),
        page(result("A").replace("__sri_title_link", "link"), '<p class="not-found-box">'),
        page(result("A", url="/out?to=somewhere")),
        page(result("A").replace("__sri_title_link", "link"), sub_result("Still readable")),
        page(result("A").replace("search-result", "hit"), sub_result("Still readable")),
    ],
)
def test_a_changed_layout_never_passes_as_no_results(html):
    with pytest.raises(CallError, match="layout may have changed"):
        read(html)


pieces = st.sampled_from([page(), result("A"), sub_result("B"), CAPTCHA, SIGN_IN, page()[:-20]])


@given(st.lists(pieces.map(str.encode) | st.binary()).map(b"".join))
def test_any_bytes_give_whole_results_or_a_call_error(html):
    try:
        results = read_results(html, 3)
    except CallError:
        return
    assert 1 <= len(results) <= 3
    assert all(each.title and each.url for each in results)


def test_a_page_that_is_cut_anywhere_never_passes_as_whole():
    html = page(result("One"), result("Two"))
    for end in range(html.index("<head>"), html.rindex("</html>")):
        with pytest.raises(CallError, match="unknown: Kagi's reply was cut off"):
            read(html[:end])
    assert len(read(html + "<!-- Served in 0.2 s -->")) == 2


@pytest.mark.parametrize(
    ("limit", "markup"),
    [
        (MAX_PAGE_TAGS, lambda n: "<div>" * (n - page(result("A")).count("<"))),
        (MAX_TAG_ATTRIBUTES, lambda n: "<p" + "".join(f' a{i}="x y"' for i in range(n)) + ">"),
    ],
)
def test_markup_that_would_keep_the_parser_busy_is_refused(limit, markup):
    assert len(read(page(result("A"), markup(limit)))) == 1
    with pytest.raises(CallError, match=f"too large .over {limit:,} "):
        read(page(result("A"), markup(limit + 1)))


def test_formatting_that_is_left_open_does_not_multiply():
    html = "<p>" + "".join(f"<b id={n}>" for n in range(100)) + "<p>x" * 100
    assert len(_parse(html).css("*")) < 300
