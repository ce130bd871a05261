"""A history student's notes, the same every time, for the benchmarks to work on."""

import itertools
import random
import string

from attrs import frozen

from trio_bridge.testing.model import KnowledgeBase

TAGS = ("exam", "unsure", "primary source", "revise")
PROJECTS = ("Dissertation", "Archive visit", "Seminar talk", "Language course", "Funding bid")
CITIES = ("Venice", "Lübeck", "Antwerp", "Lisbon", "Kraków", "Seville", "Genoa", "Bergen")
THEMES = ("trade", "guilds", "taxation", "shipbuilding", "public health")
GOODS = ("salt", "wool", "pepper", "timber", "grain", "silver", "herring", "paper")
PEOPLE = ("the council", "foreign merchants", "the bishop", "dock workers", "the crown")
STATUSES = ("To read", "Done")
CHORES = ("Order the book on", "Check the footnote on", "Ask the archivist about", "Map")


@frozen
class Student:
    """`lecture` has 150 cards for the note `heading`, which holds the first 30 already."""

    notes: KnowledgeBase
    course: str
    heading: str
    lecture: list[str]
    inbox: str
    projects: list[str]
    tags: tuple[str, str, str]


def _review(cards, now):
    """A week of good grades for two cards in three, of which one in ten ends in Again."""
    for number, card in enumerate(cards):
        if number % 3:
            scores = [1] * 6 + [1 if number % 10 else 0]
            card.reviews["f"] = [
                {"date": (now.timestamp() - 86_400 * (7 - day)) * 1000, "score": score}
                for day, score in enumerate(scores)
            ]


def student(size: int = 1000) -> Student:
    """A course of `size` notes, from 200 up, an inbox of 300, five projects, tags and a table."""
    chance, notes = random.Random(0), KnowledgeBase()

    def add(text, parent=None, **members):
        rem_id = "".join(chance.choices(string.ascii_letters + string.digits, k=17))
        return notes.add(text, parent, id=rem_id, **members).id

    def card(year):
        good, people = chance.choice(GOODS), chance.choice(PEOPLE)
        return f"Who set the price of {good} in {year}?", f"Mostly {people}"

    def add_point(parent):
        tagged = chance.sample(tags, 1) if chance.random() < 0.1 else ()
        front, back = card(chance.randrange(1300, 1700))
        if chance.random() < 0.4:
            return add(front, parent, back=back, tags=tagged)
        people, good = chance.choice(PEOPLE), chance.choice(GOODS)
        return add(f"Disputes over {good} brought {people} to court again", parent, tags=tagged)

    def grow():
        """Adds one note at each step: cities, their themes, points and details."""
        for term in itertools.count(1):
            for name in CITIES:
                yield (city := add(f"{name}, term {term}", course))
                for subject in THEMES:
                    yield (theme := add(f"Sources on {subject} in {name}", city))
                    for _ in range(10):
                        yield (point := add_point(theme))
                        yield from (add_point(point) for _ in range(chance.randrange(4)))

    tags = [add(name) for name in TAGS]
    course = add("Port cities of Europe", document=True)
    heading, cards = add("Prices and wages", course), [card(1400 + n) for n in range(150)]
    for front, back in cards[:30]:
        add(front, heading, back=back)
    timeline = add("Timeline", course)  # Wider than the plugin reads by default.
    for _ in range(160):
        add_point(timeline)
    list(itertools.islice(grow(), size - len(list(notes.descendants(course)))))

    _review([note for _, note in notes.descendants(course) if note.back], notes.clock)

    inbox = add("Inbox", document=True)
    for number in range(300):
        chore, good, city = map(chance.choice, (CHORES, GOODS, CITIES))
        add(f"{chore} {good} in {city} ({PROJECTS[number % 5]})", inbox)
    projects = [add(name, document=True) for name in PROJECTS]
    table = add("Literature")
    for name, kind in (("Author", "text"), ("Year", "number"), ("Status", "single_select")):
        notes.notes[column := add(name, table)].property_type = kind
    for status in STATUSES:
        add(status, column)
    lecture = [" >> ".join(sides) for sides in cards]
    return Student(notes, course, heading, lecture, inbox, projects, TAGS[:2] + TAGS[-1:])
