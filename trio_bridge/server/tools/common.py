"""What the RemNote tools share: their commonest arguments, and the way in to the notes."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.notes.alias_names import MAX_ALIASES
from trio_bridge.remnote.session import Session, Write
from trio_bridge.remnote.titles import alias_text
from trio_bridge.results import plain
from trio_bridge.server.tool import About, Call

Arguments = TypeVar("Arguments")
Run = Callable[[Call, Arguments], Awaitable[Any]]

MAX_TAGS = 50
MAX_NAME_LENGTH = 2000

NOTE_NAME = "Id, exact title, or path like 'A > B'."

Note = Annotated[str, About(NOTE_NAME, 1, MAX_NAME_LENGTH)]
NoteId = Annotated[str, About("Id only.", 1, MAX_NAME_LENGTH)]
TagNames = Annotated[tuple[str, ...], About("Tag names; new ones are made.", None, MAX_TAGS)]
OldTagNames = Annotated[tuple[str, ...], About("Tag names.", None, MAX_TAGS)]
TagIds = Annotated[tuple[str, ...], About("Tag ids.", None, MAX_TAGS)]
Aliases = Annotated[tuple[str, ...], About("Other names for the note.", None, MAX_ALIASES)]
Limit = Annotated[int, About("Page size.", 1, 150)]
Cursor = Annotated[str | None, About("The last page's nextCursor.")]
AncestorDepth = Annotated[int, About("Ancestors to list.", 0, 20)]
Position = About("Place among the children.")
Sibling = Annotated[str | None, About("Id, for before and after.")]
DryRun = Annotated[bool, About("Only preview.")]

_TAG_LISTS = ("tags", "tagRemIds", "addTags", "removeTags", "addTagRemIds", "removeTagRemIds")
_ALIAS_LISTS = ("aliases", "addAliases", "removeAliases")


@frozen
class NoArguments:
    pass


@frozen(kw_only=True)
class WriteArguments:
    force: Annotated[bool, About("Resend a write that stays unknown; may duplicate.")] = False


WriteArgumentsT = TypeVar("WriteArgumentsT", bound=WriteArguments)


def reads(work: Callable[[Session, Arguments], Awaitable[Any]]) -> Run[Arguments]:
    """Run `work` on one connection of the plugin, past the journal."""

    def run(call: Call, args: Arguments) -> Awaitable[Any]:
        return call.notes.read(lambda session: work(session, args), call.progress)

    return run


def writes(
    work: Callable[[Write, WriteArgumentsT], Awaitable[Any]],
    preview: Callable[[Session, WriteArgumentsT], Awaitable[Any]] | None = None,
) -> Run[WriteArgumentsT]:
    """Run `work` through the journal, or `preview` past it when `dryRun` is on."""

    async def run(call: Call, args: WriteArgumentsT) -> Any:
        given = plain(args)
        if preview and given.pop("dryRun"):
            return await reads(preview)(call, args)
        force = given.pop("force")
        normal = {key: _normalise(key, value) for key, value in given.items() if value}
        return await call.notes.write(
            call.tool, normal, lambda write: work(write, args), call.progress, force
        )

    return run


def _normalise(key: str, value: Any) -> Any:
    """Make equal what an agent may vary when it means to repeat a call."""
    if key in _TAG_LISTS:
        return sorted({tag.strip() for tag in value})
    if key in _ALIAS_LISTS:
        return sorted(set(map(alias_text, value)))
    return clean_text(value) if isinstance(value, str) else value


def clean_text(content: str | None) -> str:
    """Content with Unix line ends and no blank space at its end, which no note would show."""
    return re.sub(r"\r\n?", "\n", content or "").rstrip()


def require_text(name: str, content: str) -> None:
    if not content.strip():
        raise refuse(f"{name} is blank. Give some text.")


def check_sibling(position: str, sibling_id: str | None) -> None:
    if (position in ("before", "after")) != bool(sibling_id):
        raise refuse('Give siblingRemId when position is "before" or "after", and only then.')
