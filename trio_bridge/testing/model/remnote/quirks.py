"""Where RemNote's behaviour is disputed, or only guessed, a switch gives it either way."""

import attrs


@attrs.frozen(kw_only=True)
class Quirks:
    """With every switch off, RemNote does just what its typings suggest."""

    # Reported by plugin authors, or left open by the typings. `AWKWARD` turns all these on.

    #: A note's `children` is empty.
    empty_children: bool = False
    shuffled_descendants: bool = False
    #: `positionAmongstSiblings` goes on giving its first answer for a note.
    stale_positions: bool = False
    #: `findMany` gives null for a missing id. Otherwise it leaves the id out.
    holes: bool = False
    get_all_fails: bool = False
    #: Seconds before a new card shows.
    card_lag: float = 0
    #: Seconds before search shows a new note.
    search_lag: float = 0
    #: `getCards` leaves out disabled and paused cards.
    hides_idle_cards: bool = False
    #: A card that was never reviewed has no `history`.
    absent_history: bool = False
    #: A plain note's `type` is null. Otherwise it is absent.
    null_type: bool = False
    #: Cells, aliases and powerup settings are among a note's children, and count in positions.
    hidden_children: bool = False
    aliases_without_ids: bool = False
    #: `getTagRems` and `taggedRem` miss built-in powerups.
    unlisted_powerups: bool = False
    #: Images come with `percent: 0`, which is refused as an argument.
    zero_percent: bool = False
    trims_leading_space: bool = False
    #: `setType` needs a type, so no note can become plain again.
    type_required: bool = False
    #: A new note is its parent's first child. Otherwise it is the last.
    creates_first: bool = False
    #: Calls take the time that is reported of live RemNote.
    live_costs: bool = False

    # Each of these breaks a guess that the bridge rests on, and `plugin check` tests.

    shuffled_children: bool = False
    #: A move among the same siblings counts its position before the note is taken out.
    counts_before_removal: bool = False
    #: A new note goes to top level, whatever parent was asked for.
    creates_at_top_level: bool = False
    #: A new note is blank, whatever text was asked for.
    creates_blank: bool = False
    #: After an edit, or a move, a note's cards have new ids and no history.
    edit_renews_cards: bool = False
    move_renews_cards: bool = False
    #: `setEnablePractice` succeeds, and does nothing.
    ignores_practice: bool = False
    #: Of the rich text that it is given, RemNote keeps only the words.
    flattens_rich_text: bool = False


AWKWARD = Quirks(
    empty_children=True,
    shuffled_descendants=True,
    stale_positions=True,
    holes=True,
    get_all_fails=True,
    card_lag=3,
    search_lag=2,
    hides_idle_cards=True,
    absent_history=True,
    null_type=True,
    hidden_children=True,
    aliases_without_ids=True,
    unlisted_powerups=True,
    zero_percent=True,
    trims_leading_space=True,
    type_required=True,
    creates_first=True,
    live_costs=True,
)

#: The names that stand for the bundled plugin wherever a classic version can be given.
BUNDLED = {"bundled": Quirks(), "bundled-awkward": AWKWARD}
