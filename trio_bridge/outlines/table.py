"""Tells a table's title and its header from the rows under them."""

# ruff: noqa: SIM905  # As lists, the words below would take a line each.

import re
from collections.abc import Collection

from attrs import frozen

from trio_bridge.outlines.anki_clozes import OPENING
from trio_bridge.outlines.rows import Row, usual_width

FRONTS = frozenset(
    "front,question,term,prompt,q,side 1,side a,front side,front text,vorderseite,frage,begriff,"
    "recto,terme,anverso,frente,pregunta,término,pergunta,termo,fronte,domanda,voorkant,vraag,"
    "pytanie,вопрос,термин,正面,问题,問題,表面,質問,질문".split(",")
)
BACKS = frozenset(
    "back,answer,definition,response,a,side 2,side b,back side,back text,rückseite,antwort,verso,"
    "réponse,définition,reverso,respuesta,definición,resposta,definição,retro,risposta,achterkant,"
    "antwoord,odpowiedź,ответ,определение,背面,答案,裏面,答え,解答,답".split(",")
)
COUNTERS = frozenset("id,#,no,nr,n,num,number,index,rank,card,card id,note id".split(","))
_NAMES = (FRONTS | BACKS | COUNTERS) - {"a", "q", "n", "no"} | frozenset(
    "word,phrase,expression,vocab,vocabulary,meaning,translation,reading,pronunciation,ipa,example,"
    "sentence,text,cloze,extra,back extra,hint,note,comment,explanation,description,source,target,"
    "tag,deck,guid,note type,notetype,type,category,topic,subject,chapter,lesson,level,difficulty,"
    "image,audio,name,title,concept,value,symbol,element,formula,country,capital,date,year,event,"
    "part of speech,pos,gender,plural,acronym,abbreviation,command,function,direction,reverse,"
    "correct answer,short answer,correct option,"
    "kanji,kana,hiragana,romaji,hanzi,pinyin,character,english,spanish,french,german,italian,"
    "portuguese,dutch,swedish,polish,russian,greek,latin,arabic,hebrew,turkish,hindi,chinese,"
    "japanese,korean,deutsch,englisch,französisch,spanisch,latein,español,inglés,français,anglais,"
    "italiano,inglese,português,inglês,wort,bedeutung,übersetzung,beispiel,mot,traduction,palabra,"
    "significado,traducción,слово,перевод,単語,意味,单词,释义".split(",")
)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_NUMBERED = re.compile(r"([^\W\d]{4,} ?)1\t\1[2]|(\w{4,} )a\t\2b\b")  # As in Face 1 and Face 2.
_TITLE_ROWS = 10


@frozen
class Table:
    title: list[Row]
    header: Row | None
    rows: list[Row]


def as_table(rows: list[Row], names: Collection[str] = ()) -> Table:
    """`names` are those that the user says that the header has, as `column_name` gives them."""
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        cells = set(map(column_name, row.cells))
        named = (names and cells.issuperset(names)) or is_plain_header(row)
        if named and _are_title(rows[:index], row):
            return Table(rows[:index], row, rows[index + 1 :])
    start = 0
    if usual_width(rows) > 1:
        start = next((index for index, row in enumerate(rows) if not _is_title(row)), 0)
        start = start if start <= _TITLE_ROWS else 0
    if len(rows) > start + 1 and _seems_header(rows[start], rows[start + 1 :]):
        return Table(rows[:start], rows[start], rows[start + 1 :])
    return Table(rows[:start], None, rows[start:])


def column_name(cell: str) -> str:
    """One spelling for `Back_Extra`, `back extra:` and the like."""
    return " ".join(cell.casefold().replace("_", " ").removeprefix("# ").split()).rstrip(".:")


def is_plain_header(row: Row) -> bool:
    """Whether it is Front and Back, or the like, which nobody would doubt."""
    names = {column_name(cell).removesuffix("s") for cell in row.cells}
    return bool(names & FRONTS and names & BACKS)


def may_be_header(row: Row) -> bool:
    """Whether a row that was not taken for the header looks like one all the same."""
    return (
        len(row.cells) > 1
        and all(re.fullmatch(r"[^\W\d]+(?:[ -]\w+){0,2}", cell) for cell in row.cells)
        and any(
            _is_known(column_name(cell)) or "_" in cell or cell[0].isupper() for cell in row.cells
        )
    )


def _is_known(name: str) -> bool:
    """Also a name that is made of known ones, such as `English meanings`."""
    if {name, name.removesuffix("s")} & _NAMES:
        return True
    return " " in name and all(map(_is_known, name.split()))


def _is_title(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell]
    return len(filled) == 1 and len(row.cells) <= 2 and not OPENING.search(filled[0])


def _are_title(above: list[Row], header: Row) -> bool:
    """`front,back` may also be a card among opposites."""
    if above and above[-1].last + 1 < header.number:
        return len(above) <= 4
    return all(
        _is_title(row) or (index == 0 and " " in row.cells[0]) for index, row in enumerate(above)
    )


def _seems_header(row: Row, below: list[Row]) -> bool:
    names = [column_name(cell) for cell in row.cells if cell]
    if any(_NUMBER.fullmatch(name) or "?" in name or len(name) > 40 for name in names):
        return False
    if sum(map(_is_known, names)) >= min(2, len(names)):
        return True
    if len(names) > 2 and {"id", "#", "tag", "tags", "deck"} & set(names):
        return True
    if _NUMBERED.match("\t".join(names)):
        return True
    # A word above a column of numbers is its name.
    return (
        len(below) > 2
        and all(name.count(" ") < 2 for name in names)
        and any(
            cell
            and all(_NUMBER.fullmatch("".join(other.cells[index : index + 1])) for other in below)
            for index, cell in enumerate(row.cells[:_TITLE_ROWS])
        )
    )
