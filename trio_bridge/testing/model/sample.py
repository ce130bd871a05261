"""The notes that a simulated plugin starts with when it is given none."""

from .javascript import Json


def _note(note_id: str, parent: str | None, text: object, **more: object) -> Json:
    return {"id": note_id, "parent": parent, "text": text, **more}


def sample_document() -> Json:
    notes = [*_tags(), *_astronomy(), *_everyday(), *_films()]
    return {"clock": "2026-01-15T09:30:00", "notes": notes}


def _tags() -> list[Json]:
    return [_note(f"tag-{name}", None, name) for name in ("study", "todo", "favourite")]


def _astronomy() -> list[Json]:
    return [
        _note("astronomy", None, "Astronomy", document=True, tags=["tag-study"]),
        _note("planets", "astronomy", "Planets"),
        _note("largest", "planets", "Largest planet", back="Jupiter", direction="forward"),
        _note("hottest", "planets", "Hottest planet", back="Venus", direction="forward"),
        _note(
            "parallax",
            "astronomy",
            "Parallax",
            type="concept",
            back="A star's apparent shift as the Earth orbits",
            direction="both",
            aliases=["Stellar parallax"],
        ),
        _note("unit", "parallax", "unit", type="descriptor", back="Arcsecond", direction="forward"),
        _note("revise", "astronomy", ["Revise ", {"ref": "parallax"}], tags=["tag-todo"]),
    ]


def _everyday() -> list[Json]:
    return [
        _note("inbox", None, "Inbox", document=True),
        _note("telescope", "inbox", "Return the borrowed telescope", tags=["tag-todo"]),
        _note("kitchen", None, "Kitchen", document=True),
        _note("pancakes", "kitchen", "Pancakes", tags=["tag-favourite"]),
        _note("batter", "pancakes", "Whisk flour, eggs and milk"),
        _note("rest", "pancakes", ["Rest the batter for ", {"text": "an hour", "bold": True}]),
        _note("trips", None, "Trips", document=True),
        _note("tromso", "trips", "Tromsø in February"),
        _note("aurora", "tromso", "Book an aurora tour", tags=["tag-todo"]),
    ]


def _films() -> list[Json]:
    def film(note_id: str, title: str, director: str, year: str) -> Json:
        cells = {"director": director, "year": year}
        return _note(note_id, "watched", title, tags=["films"], values=cells)

    return [
        _note("films", None, "Films"),
        _note("director", "films", "Director", propertyType="text"),
        _note("year", "films", "Year", propertyType="number"),
        _note("watched", None, "Watched", document=True),
        film("metropolis", "Metropolis", "Fritz Lang", "1927"),
        film("moon", "A Trip to the Moon", "Georges Méliès", "1902"),
    ]
