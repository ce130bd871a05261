"""Tools that exist to exercise the machinery. Run as a module, this serves them on stdio."""

import sys
from typing import Annotated, Literal

import trio
from attrs import field, frozen

from trio_bridge.calls import refuse
from trio_bridge.server.tool import About, Tool


@frozen
class Change:
    rem_ids: Annotated[tuple[str, ...], About("Notes.", 1, 3)]
    move_to: Annotated[str | None, About("Parent.")] = None


@frozen(kw_only=True)
class Everything:
    title: Annotated[str, About("Text.", 1)]
    limit: Annotated[int, About("How many.", 1, 150)] = 50
    share: Annotated[float, About("A part.", maximum=1)] | None = None
    dry_run: Annotated[bool, About("Preview.")] = True
    mode: Annotated[Literal["markdown", "structured"], About("Form.")] = "markdown"
    tags: Annotated[tuple[str, ...], About("Names.")] = ()
    changes: Annotated[tuple[Change, ...], About("Changes.")] = ()
    kept: Annotated[str | None, About("Odd.")] = field(default=None, metadata={"name": "as_is"})

    def __attrs_post_init__(self):
        if self.title == self.kept:
            raise refuse("Give two different texts.")


@frozen
class Nothing:
    pass


async def _echo(call, arguments):
    for done in (1, 1, 2):
        await call.progress(done, 2, "half an emoji: \ud83d")
    return arguments


async def _hang(call, arguments):
    await call.progress(0, None, "started")
    async with trio.open_nursery() as nursery:  # As in a job, `Cancelled` comes out in a group.
        nursery.start_soon(trio.sleep_forever)
        await trio.sleep_forever()


async def _noisy(call, arguments):
    sys.stdout.write("a stray print\n")
    sys.stdout.flush()
    await trio.lowlevel.checkpoint()
    return "腎臓 \ud83d " + "x" * 40_000


async def _stubborn(call, arguments):
    with trio.CancelScope(shield=True):
        await _hang(call, arguments)


def toy(name, run, arguments=Nothing, **more):
    return Tool(name=name, title=name, description="A toy.", arguments=arguments, run=run, **more)


ECHO = toy("echo", _echo, Everything, unsupported={"aliases": "Add them in RemNote."})
TOYS = (
    ECHO,
    toy("hang", _hang, effect="adds"),
    toy("noisy", _noisy),
    toy("stubborn", _stubborn),
)

if __name__ == "__main__":
    from trio_bridge import app, cli
    from trio_bridge.server import pipes

    if sys.argv.pop(1) == "threads":
        pipes.can_poll = lambda descriptor: False
    app.REMNOTE_TOOLS = TOYS
    cli.main()
