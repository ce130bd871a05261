"""What an import leaves in the notes, and what it says."""

import json

import pytest
import trio

from tests.support.notes import DIALECTS, error_of, every_dialect, titles_under, writes_sent
from trio_bridge.testing import KnowledgeBase, ReplyLate, SimulatedPlugin, open_system

with_markdown = pytest.mark.parametrize("version", [DIALECTS[d] for d in "CDE"], ids="CDE")
with_cards = pytest.mark.parametrize("version", [*(DIALECTS[d] for d in "CDE"), "bundled"])
newest = pytest.mark.parametrize("version", ["0.17.0", "bundled"])

SYNTAXES = [
    *(f"front {i} {mark} back" for i, mark in enumerate([">>", "==", "<<", "<>", "><", ">-"])),
    *(f"term {i} {mark} meaning" for i, mark in enumerate(["::", ":>", ":<", ":-", ";;"])),
    *(f"list {i} {m}\n  a\n  b" for i, m in enumerate([">>>", "<<<", "<><", ">>1.", ">>A)"])),
    "a {{cloze}} and {{another}}{({hint})} >> {{back}}",
    "see [[Home]] and [[Nowhere]] >> [[Home]]",
    "tagged #[[study]] and #[[other]]",
    "**bold**, *italic*, _low_, `a >> b` and [a link](https://example.com)",
    "- - a dash\n1. 2. a number\n- # a mark\n-\n  - under a blank",
    "# A heading\n## 1. Another\n```\nif a == b:\n    c[[0]]\n```",
]


def home(version="0.17.0", windows=1, **options):
    notes = KnowledgeBase.from_json({"notes": [{"id": "home", "parent": None, "text": "Home"}]})
    return open_system(SimulatedPlugin(version, notes, **options), windows=windows)


async def merge(system, content, **more):
    return await system.call("remnote_import", parent="home", content=content, **more)


def counts(result):
    return result["added"], result["alreadyThere"]


def kinds(result):
    return [(each["kind"], each["line"]) for each in result.get("exceptions", ())]


@with_markdown
async def test_a_lecture_takes_one_short_answer(autojump_clock, version):
    cards = [f"Question {number}? >> Answer {number % 7}" for number in range(150)]
    async with home(version, note_cost=0.002) as system:
        await merge(system, "\n".join(cards[:30]))
        result = await system.call("remnote_import", parent="Home", content="\n".join(cards))
        assert counts(result) == (120, 30)
        assert len(json.dumps(result)) < 300
        assert counts(await merge(system, "\n".join(cards))) == (0, 150)
        assert system.notes.outline("home") == "".join(f"- {card}\n" for card in cards)


@with_markdown
async def test_no_syntax_is_added_twice(autojump_clock, version):
    content = "\n".join(["by id [[id:home]]"] * (version == "0.17.0") + SYNTAXES)
    async with home(version) as system:
        first = await merge(system, content)
        before = system.notes.to_json()
        again = await merge(system, content)
        assert "notReadBack" not in dict(kinds(first))
        assert counts(again) == (0, first["added"])
        assert kinds(again) == []
        assert system.notes.to_json() == before


@pytest.mark.parametrize(
    ("there", "new"),
    [
        ("C", "C++"),
        ("ab", "a*b"),
        ("234", "2*3*4"),
        ("init", "__init__"),
        ("x1", "`x[[1]]`"),
        ("polish", "Polish"),
        ("x2", "x²"),
        ("5 degrees", "-5 degrees"),
        ("done", "~~done~~"),
        ("[a](one)", "[a](two)"),
        ("Q", "Q >> A"),
        ("Q >> A", "Q"),
    ],
)
async def test_a_line_that_differs_is_added(autojump_clock, there, new):
    async with home() as system:
        await merge(system, there)
        assert counts(await merge(system, new)) == (1, 0)
        assert counts(await merge(system, f"{new}\n{there}")) == (0, 2)


@pytest.mark.parametrize(
    ("there", "same"),
    [("a **b** c", "a b c"), ("a *b*", "a _b_"), ("caf\u00e9  noir", "cafe\u0301\u00a0noir")],
)
async def test_another_spelling_is_the_same_line(autojump_clock, there, same):
    async with home() as system:
        await merge(system, there)
        assert counts(await merge(system, same)) == (0, 1)


@pytest.mark.parametrize(
    ("there", "outline"),
    [
        ("b\nd", "a\nb\nc\nd\ne"),
        ("H\n  b", "G\n  x\nH\n  a\n    deep\n  b\n  c\nI"),
        ("x", "x\nx\nx"),
        ("a\nx", "x\na\nx"),
        ("Q >> A", "Q >> A\nQ >> B"),
        ("Q >> B", "Q >> A\nQ >> B"),
        ("Example\n  c", "Example\n  a\nExample\n  b\n  c"),
        ("Example\n  a\n  c", "Example\n  a\n  b\nExample\n  a\n  c"),
    ],
)
async def test_new_lines_go_to_their_place(autojump_clock, there, outline):
    async with home() as system:
        await merge(system, there)
        ids = set(system.notes.notes)
        await merge(system, outline)
        assert system.notes.outline("home").replace("- ", "") == f"{outline}\n"
        assert ids <= set(system.notes.notes)


async def test_namesakes_are_told_apart_by_their_children_before_their_spelling(autojump_clock):
    outline = "{{b}}\n  one\nb\nb\n  two"
    async with home() as system:
        await merge(system, outline)
        assert counts(await merge(system, outline)) == (0, 5)


async def test_a_plugin_that_can_only_append_says_so(autojump_clock):
    async with home("0.14.0") as system:
        await merge(system, "a\nc")
        assert "warnings" not in await merge(system, "a\nc\nd")
        assert "can only append" in (await merge(system, "a\nb\nc"))["warnings"][0]
        assert titles_under(system, "home") == ["a", "c", "d", "b"]


@with_markdown
async def test_a_preview_gives_the_same_exceptions_and_writes_nothing(autojump_clock, version):
    content = (
        "Q >> new\n  why\nif a == b\n`a == b`\n[[Nowhere]] [[Elsewhere]] [[Home]]\nR << S\n"
        "T #[[tag]]\nOwn\nsee [[Own]]\nx >> 2"
    )
    async with home(version) as system:
        system.notes.add("Elsewhere")
        await merge(system, "Q >> old\nR >> S\nT")
        sent = len(writes_sent(system))
        preview = await merge(system, content, dryRun=True)
        assert len(writes_sent(system)) == sent
        result = await merge(system, content)

        assert (preview["wouldAdd"], *counts(result), result["conflicts"]) == (7, 7, 2, 1)
        assert preview["exceptions"] == result["exceptions"]
        assert kinds(result) == [
            *[("otherBack", 1), ("accidentalCard", 3), ("stub", 5)],
            *[("unchanged", 6), ("unchanged", 7), ("accidentalCard", 10)],
        ]
        assert system.notes.outline("home").startswith("- Q >> old\n  - why\n")
        assert len(system.notes.titled("Q")) == 1


async def test_exceptions_and_searches_are_bounded(autojump_clock):
    content = "\n".join(f"[[missing {number}]] == {'腎' * 300}" for number in range(300))
    async with home() as system:
        result = await merge(system, content, dryRun=True)
        assert result["moreExceptions"] == {"stub": 290, "accidentalCard": 290}
        assert len(json.dumps(result | {"toAdd": []}, ensure_ascii=False)) < 4000
        assert sum(request.action == "search" for request in system.plugin.requests) == 40


@pytest.mark.parametrize("version", ["original", "0.5.0", "0.6.0", "0.8.0"])
async def test_old_plugins_take_flat_lists_only(autojump_clock, version):
    async with home(version) as system:
        for content, cause in [("a\n  b", "nested"), ("a\nQ >> A", "card"), ("a\n{{b}}", "card")]:
            error = await error_of(system, "remnote_import", parent="home", content=content)
            assert error.failure == "refused"
            assert all(part in error.message for part in ("line 2", cause, "0.9"))
        assert counts(await merge(system, "- a\n- **b** [[c]]")) == (2, 0)
        assert counts(await merge(system, "1. a\n2. **b** [[c]]\n3. d")) == (1, 2)
        assert titles_under(system, "home") == ["a", "**b** [[c]]", "d"]


@pytest.mark.parametrize(
    ("version", "line", "cause"),
    [
        ("0.17.0", "[[id:nobody]]", "no note has"),
        ("0.16.0", "[[id:home]]", "0.17"),
        ("0.8.0", "[[id:home]]", "0.17"),
        ("0.17.0", "#[[tag]]", "blank note"),
    ],
)
async def test_a_bad_line_stops_all_the_others(autojump_clock, version, line, cause):
    async with home(version) as system:
        error = await error_of(system, "remnote_import", parent="home", content=f"fine\n{line}")
        assert "line 2" in error.message.lower()
        assert cause in error.message
        assert writes_sent(system) == []


@with_markdown
async def test_large_shapes_fit_the_deadline(autojump_clock, version):
    wide = [f"  - wide {number}" for number in range(2600 if version == "0.17.0" else 300)]
    deep = [f"{'  ' * level}- deep {level}" for level in range(150)]
    content = "\n".join(["- branch", *wide, *deep, "- last"]) + "\n"
    async with home(version, note_cost=0.002) as system:
        result = await merge(system, content)
        assert result.keys() - {"warnings"} == {
            "parentRemId",
            "format",
            "added",
            "alreadyThere",
            "entry",
        }
        assert all("page by page" in warning for warning in result.get("warnings", ()))
        assert system.notes.outline("home") == content
        assert (await merge(system, content))["added"] == 0


async def test_only_the_branches_in_the_outline_are_read(autojump_clock):
    async with home() as system:
        await merge(system, "A\n  a\n    below\nB\n  b")
        system.plugin.requests.clear()
        await merge(system, "A\n  a\nB")
        reads = [r.payload for r in system.plugin.requests if r.action == "read_note"]
        assert {(payload["remId"], payload["depth"]) for payload in reads} == {
            ("home", 0),
            ("home", 1),
            (system.notes.titled("A")[0].id, 1),
        }


@every_dialect
async def test_a_line_that_reads_back_otherwise_is_reported(autojump_clock, version):
    async def respell(event):
        await event.wait_fired()
        await trio.sleep(0.5)
        system.notes.retitle(system.notes.titled("b")[0].id, "something else")

    action = "insert_children" if version in ("0.15.0", "0.17.0") else "update_note"
    async with home(version) as system, trio.open_nursery() as nursery:
        nursery.start_soon(respell, system.fault(ReplyLate(1, action=action)))
        assert kinds(await merge(system, "a\nb")) == [("notReadBack", 2)]
