"""Rich text to a line and back, and what an edit keeps."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.bundled import rich_text
from trio_bridge.remnote.bundled.records import CONCEPT, DESCRIPTOR
from trio_bridge.remnote.bundled.rich_text_edits import rich_text as from_markdown
from trio_bridge.remnote.bundled.rich_text_edits import wanted
from trio_bridge.remnote.bundled.rich_text_lines import Stored, line_of, stored

TITLES = {"r1": "Liver", "r2": "a >> [b] $c$", "r3": ""}
IDS = {title: rem_id for rem_id, title in TITLES.items()}
BITS = ">> :: >>1. {{ }} {({ [[ ]] # ! [ ] ( ) * ** _ $ ` \\ ⌜ ⌝ ⏎ 3. ^ a b word 5 é"

texts = st.lists(st.sampled_from([*BITS.split(), *"     \n"]), min_size=1, max_size=5).map("".join)
clozes = st.sampled_from([{}, {}, {"cId": "c1"}, {"cId": "c2", "cloze-hint": "a {hint} >> b"}])
styles = {key: st.just(True) for key in "bluq"} | {"h": st.just(3), "iUrl": st.just("u_(1)")}
hidable = st.one_of(
    st.fixed_dictionaries({"i": st.just("m"), "text": texts}, optional=styles),
    st.fixed_dictionaries({"i": st.just("x"), "text": texts}, optional={"block": st.just(True)}),
    st.fixed_dictionaries({"i": st.just("q"), "_id": st.sampled_from(list(TITLES))}),
    texts.map(lambda text: {"i": "m", "text": text, "code": True, "language": "c++"}),
)
images = texts.map(lambda title: {"i": "i", "url": "https://x.org/a(1).png", "title": title})
rich_texts = st.lists(texts | images | st.builds(dict.__or__, hidable, clozes), max_size=5)
lines = st.lists(st.sampled_from([*BITS.split(), "[[Liver]]", "[a](u)", *"    "]), max_size=14)


def new_ids():
    return map("new{}".format, itertools.count(1)).__next__


def store(line, old=None):
    ids = {name: name for name in card_syntax.references(line)} | IDS
    return stored(line, ids, new_ids(), old, TITLES)


def characters(rich):
    """Each visible character with all that is said of it. A cloze counts by its hint."""
    return [
        (character, span.kind, span.styles, span.url, span.language, span.cloze and span.cloze.hint)
        for span in rich_text.spans_of(rich or [], TITLES)
        for character in (["image", span.text] if span.kind == "image" else span.text)
        if not character.isspace()
    ]


@settings(max_examples=400)
@given(front=rich_texts, back=rich_texts)
def test_rich_text_comes_back_from_its_line(front, back):
    note = store(line_of(Stored(front, back), TITLES))
    assert (characters(note.front), characters(note.back)) == (characters(front), characters(back))
    assert rich_text.plain(note.front, TITLES).split() == rich_text.plain(front, TITLES).split()


@settings(max_examples=400)
@given(line=lines.map("".join))
def test_a_line_comes_back_from_its_rich_text(line):
    titles = {name: name for name in card_syntax.references(line)} | TITLES
    note = store(line)
    again = line_of(note, titles)
    assert line_of(store(again), titles) == again
    assert rich_text.plain(store(again).front, titles) == rich_text.plain(note.front, titles)


@settings(max_examples=200)
@given(front=rich_texts, other=rich_texts)
def test_an_edit_says_what_its_line_says_whatever_was_there(front, other):
    line = line_of(Stored(other), TITLES)
    # Two clozes that share an id become one if the edit makes neighbours of them.
    front = [
        p | {"cId": str(n)} if isinstance(p, dict) and "cId" in p else p
        for n, p in enumerate(front)
    ]
    assert characters(store(line, Stored(front)).front) == characters(other)
    assert store(line, Stored(other)).front == other


@pytest.mark.parametrize(
    "line",
    [
        *(f"Q {mark} A" for mark in (">>", "<<", "<>", ">-", "::", ":>", ":<", ":-", ";;")),
        *(f"Q {mark}" for mark in (">>>", "<<<", "<><", ">>1.", ">>A)")),
        "## The {{liver}}{({organ})} makes {{**bile** salts}} #[[Exam]]",
        "**Bold with *italics*, `code` and {{a cloze}} in it** >> [a link](https://x.org)",
        r"$n >> k$ and $$\frac{{a}}{b}$$ >> ![Plot](https://x.org/a.png) of [[Liver]]",
        "```python⌜⏎⌝if a == b:⌜⏎⌝    print(a)```",
        "Q >> ⌜#⌝[[Liver]]",
        "What does x ⌜>>⌝ 1 do? >> ⌜underline⌝Halves⌜/underline⌝ x",
        r"3. $5 and $6 in C:\dir, a*b, __init__",
    ],
)
def test_a_line_comes_back_letter_for_letter(line):
    assert line_of(store(line), TITLES) == line


def test_what_is_stored():
    assert store("# {{a}}{({b})} ⌜==⌝ $x$ #[[T]] :< *c* [[id:r3]]") == Stored(
        [
            {"i": "m", "text": "a", "cId": "new1", "cloze-hint": "b"},
            " == ",
            {"i": "x", "text": "x"},
        ],
        [{"i": "m", "text": "c", "l": True}, " ", {"i": "q", "_id": "r3"}],
        CONCEPT,
        "backward",
        heading="H1",
        tags=("T",),
    )
    assert store("Q >>1.") == Stored(["Q"], None, None, "forward", "list")


@pytest.mark.parametrize(
    "line", ["_a_ b", "⌜bold⌝a `x`⌜/bold⌝", "$$ x $$", "**see [[Liver]] now**", "[**a**](u)"]
)
def test_another_spelling_still_matches_its_note(line):
    def key(text):
        return card_syntax.unstyled(card_syntax.starred(card_syntax.shown(text)))

    assert key(line_of(store(line), TITLES)) == key(line)


def cloze(text, cloze_id):
    return {"i": "m", "text": text, "cId": cloze_id}


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("Albumin {{lowers}} the {{pressure}}", ["one", "two"]),
        ("The {{pressure}} is what it {{raises}}", ["two", "one"]),
        ("{{Albumin}} raises the {{oncotic pressure}}", ["new1", "two"]),
        ("Albumin raises the {{pressure}}{({hint})}", ["two"]),
    ],
)
def test_a_cloze_keeps_its_id(line, ids):
    old = Stored(["Albumin ", cloze("raises", "one"), " the ", cloze("pressure", "two")])
    assert [part["cId"] for part in store(line, old).front if "cId" in part] == ids


def test_an_edit_keeps_what_the_line_does_not_show():
    image = {"i": "i", "url": "https://x.org/a.png", "width": 80, "blocks": [{"cId": "box"}]}
    pinned = {"i": "q", "_id": "other", "aliasId": "a1", "pin": True}
    red = {"i": "m", "text": "very old words", "tc": 1, "h": 6}
    unknown, audio = {"i": "zz", "what": 1}, {"i": "a", "url": "a.mp3", "onlyAudio": True}
    old = [image | {"percent": 0}, " See ", pinned, unknown, " for ", red, " ", audio]
    titles = {"other": "Liver"}
    text = rich_text.markdown(old, titles).replace("old", "new").replace("See", "Read")
    picture, _, rest = text.partition(" ")
    assert wanted(f"{rest} [[Bile]]", old, titles) == ["Bile"]
    assert from_markdown(f"{rest} {picture}", IDS, new_ids(), old, titles) == [
        *("Read ", pinned, unknown, " for ", red | {"text": "very new words"}, " ", audio),
        *(" ", image),
    ]


def test_a_mark_that_has_not_changed_keeps_a_kind_that_no_mark_has():
    old = Stored(["a"], ["b"], DESCRIPTOR, "both")
    assert line_of(old, {}) == "a <> b"
    assert store("a <> c", old) == Stored(["a"], ["c"], DESCRIPTOR, "both")
    assert store("a >> b", old) == Stored(["a"], ["b"], None, "forward")


def test_a_title_shows_no_cloze_and_no_escape():
    front = store("{{**a**}} ⌜>>⌝ [[Liver]] [b](u) `c`").front
    assert rich_text.title(front, TITLES) == "**a** >> [[Liver]] [b](u) `c`"
    assert rich_text.title(front, {}) == "**a** >> [deleted reference] [b](u) `c`"


def test_a_read_back_may_be_joined_and_trimmed_but_not_flattened():
    assert rich_text.same([" a", "b", cloze("c", "1")], ["ab", cloze("c", "1") | {"new": 1}])
    assert not rich_text.same([cloze("c", "1")], [cloze("c", "2")])
    assert not rich_text.same([{"i": "x", "text": "c"}], ["c"])


def test_a_separator_in_the_text_parts_front_from_back():
    assert rich_text.sides(["Q", {"i": "s"}, "A"], None) == (["Q"], ["A"])
