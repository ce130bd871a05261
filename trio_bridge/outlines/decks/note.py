"""A deck's note before it is made a card: the same for every format."""

from attrs import Factory, define

from trio_bridge.calls import refuse

MAX_CARDS = 50_000


@define
class Note:
    number: int
    last: int
    fields: list[str]
    names: list[str]  # Those of the fields, as far as they are known.
    guid: str | None = None
    tags: list[str] = Factory(list)
    deck: str = ""  # With `::` between its levels.
    mark: str = ">>"
    has_clozes: bool = True  # Whether `{{c1::...}}` is a cloze here, and not mere text.
    # Places among the fields.
    front: list[int] = Factory(lambda: [0])
    back: int | None = 1

    def field(self, place: int | None) -> str:
        return self.fields[place] if place is not None and place < len(self.fields) else ""


def check_count(count: int) -> None:
    if count > MAX_CARDS:
        raise refuse(f"The deck has more than {MAX_CARDS:,} cards. Import it in parts.")
