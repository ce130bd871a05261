from attrs import evolve
from selectolax.lexbor import LexborHTMLParser

from trio_bridge import testing as t
from trio_bridge.testing.chaos.history import Remark
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Fact, Job, Retry, Schedule, Strike
from trio_bridge.testing.chaos.timeline import to_html

HOSTILE = '</table><script>alert(1)</script><img src=x onerror="alert(2)"> $seed &amp;'
JOB = Job(
    name="j1",
    at=1,
    window=1,
    tool="remnote_create_note",
    arguments={"title": HOSTILE},
    writes=True,
    retries=(Retry(0.5, 1),),
)
FAULTS = (t.ReplyLate(6, action="create_note"), t.OwnerDies(2), t.ErrorReply(HOSTILE, nth=99))
SCHEDULE = Schedule(
    seed=3,
    version="0.17.0",
    search="all-words",
    windows=2,
    jobs=(JOB,),
    strikes=tuple(Strike(name=f"f{n}", at=0.5, lasts=4, fault=f) for n, f in enumerate(FAULTS)),
)


def names(page, group):
    return [node.text() for node in page.css(f"#{group} .label b")]


def test_there_is_a_lane_for_each_call_connection_and_fault():
    history = run(SCHEDULE)
    page = LexborHTMLParser(to_html(history, "trio-bridge chaos --seed 3"))
    assert page.css_first("h1").text() == "Seed 3 passed"
    assert names(page, "faults") == ["f0", "f1", "f2"]
    assert names(page, "connections") == ["c1", "c2"]
    assert names(page, "calls") == ["j1.1", "j1.2", "h1.1", "h2.1"]
    words = [node.text() for node in page.css("#calls em")]
    assert words[:2] == ["unknown", "done, replayed"]
    assert len(page.css("#calls i.late")) == 1
    assert [node.text() for node in page.css("#windows em")] == ["killed"]


def test_note_text_stays_text_and_the_page_fetches_nothing():
    untrue = evolve(JOB, facts=(Fact("title", "inbox", HOSTILE),))
    page = LexborHTMLParser(to_html(run(evolve(SCHEDULE, jobs=(untrue,))), HOSTILE))
    assert page.css_first("h1").text() == "Seed 3 failed"
    assert page.css("script, img, link, [src], [href]:not([href^='#']), [onerror]") == []
    assert page.css_first("code").text() == HOSTILE
    assert HOSTILE in page.css_first(".violations").text()
    assert HOSTILE.replace('"', '\\"') in page.css_first("#calls table").text()


def test_the_call_that_broke_an_invariant_is_marked_and_no_other():
    untrue = evolve(JOB, facts=(Fact("title", "inbox", "Outbox"),))
    page = LexborHTMLParser(to_html(run(evolve(SCHEDULE, jobs=(untrue,), strikes=())), ""))
    [lane] = page.css(".at-fault")
    assert lane.css_first("b").text() == lane.id == "j1.1"
    assert lane.css_first("em").text() == "done, broke “notes”"
    assert (len(lane.css("i.broke")), lane.css("i.done")) == (1, [])
    assert "quiet" not in lane.attributes["class"]
    assert "is not titled 'Outbox'" in lane.css_first("table").text()
    assert {link.attributes["href"] for link in page.css(".violations a")} == {"#j1.1"}


def test_windows_have_the_names_that_the_schedule_gives_them():
    page = LexborHTMLParser(to_html(run(SCHEDULE), ""))
    assert "window 1: create_note" in str(SCHEDULE)
    assert page.css_first("#calls .label span").text() == "create_note in window 1"
    assert names(page, "windows") == ["window 0", "window 0", "window 1"]  # One was opened again.


def test_a_faults_label_is_whole_and_nothing_in_the_style_cuts_it():
    page = LexborHTMLParser(to_html(run(SCHEDULE), ""))
    assert [node.text() for node in page.css("#faults .label span")] == list(map(str, FAULTS))
    rule = page.css_first("style").text().partition("\n.label {")[2].partition("}")[0]
    assert "overflow-wrap: anywhere" in rule
    assert not any(cut in rule for cut in ("nowrap", "hidden", "ellipsis"))


def test_an_event_with_no_lane_of_its_own_is_still_drawn():
    history = run(SCHEDULE)
    history.log.append((history.log[-1][0], Remark("log", detail="The disk is full")))
    assert "The disk is full" in LexborHTMLParser(to_html(history, "")).css_first("#other").text()
