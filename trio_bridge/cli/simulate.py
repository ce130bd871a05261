"""`trio-bridge simulate`: the simulated plugin alone, dialling any server on this machine."""

import inspect
import json
import logging
import os
import signal
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
import trio
from attrs import asdict, fields

from trio_bridge.cli.exiting import exit_soon
from trio_bridge.cli.logs import logging_in_background
from trio_bridge.cli.options import LOGGING, WS_PORT, accept, read_options, seconds, set_up_logging
from trio_bridge.cli.terminal import say
from trio_bridge.files import save_whole
from trio_bridge.settings import Settings
from trio_bridge.testing import Event, Fault, KnowledgeBase, SimulatedPlugin, parse_fault
from trio_bridge.testing.aim import dashed, suggest
from trio_bridge.testing.dialling import Endpoint, parse_url
from trio_bridge.testing.faults import FAULTS, SystemFault
from trio_bridge.testing.installation import NEWEST_VERSION
from trio_bridge.testing.model import BUNDLED, PluginSettings, SearchKind
from trio_bridge.testing.model.versions import Version
from trio_bridge.testing.plugin import MARKETPLACE_ORIGIN
from trio_bridge.testing.specs import usage

logger = logging.getLogger(__name__)

MAX_LOG_LINE = 2000

AIMING = """\
Write --fault NAME or --fault NAME:OPTION=VALUE,... A fault's own options may go unnamed, in order.
Times are in seconds, or end in ms. Put double quotes round text that holds a comma.

Every fault also takes:
  action=ACTION       fire only on requests for this action, such as create_note. On the
                      bundled plugin: those with a RemNote method, such as rem.setText, or write
  nth=N               fire only on the nth such request, counting from 1
  probability=P       fire with this chance, from 0 to 1
  heal-after=SECONDS  heal this long after first firing
With no aim, a fault that changes a request fires on every request, and any other fires once.

For example:
  --fault reply-late:6,action=create_note,nth=1
  --fault latency:200ms,jitter=50ms --fault reset:probability=0.05"""


def _read_with(parse: Callable[[str], Any]) -> Callable[..., Any]:
    def callback(context: click.Context, option: click.Parameter, given: Any) -> Any:
        try:
            if option.multiple:
                return [parse(text) for text in given]
            return None if given is None else parse(given)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        except OSError as error:
            raise click.BadParameter(f"{given}: {error.strerror}.") from None

    return callback


def _fault(spec: str) -> Fault:
    fault = parse_fault(spec)
    if isinstance(fault, SystemFault):
        raise ValueError(
            f"{fault} strikes a bridge's own process, which a plugin cannot reach. "
            "Use it from Python, with trio_bridge.testing.open_system."
        )
    return fault


def _setting(text: str) -> tuple[str, object]:
    known = {dashed(each.name): each for each in fields(PluginSettings)}
    name, equals, value = text.partition("=")
    if (setting := known.get(dashed(name))) is None:
        raise ValueError(f"Unknown setting {name!r}. {suggest(dashed(name), known)}")
    if not equals or (setting.type is bool and value.lower() not in ("true", "false")):
        raise ValueError(f"Write {name}={'true or false' if setting.type is bool else 'TEXT'}.")
    return setting.name, value.lower() == "true" if setting.type is bool else value


def _origin(text: str) -> str | None:
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("Give an origin such as https://example.com, null, or none for no header.")
    return None if text in ("", "none") else text


def _cost(text: str) -> float:
    try:
        return seconds(text, least=0)
    except ValueError as form:
        raise ValueError(f"Give {form}.") from None


def _writable(text: str) -> Path:
    path = Path(text).resolve()
    in_folder = path.parent.is_dir() and os.access(path.parent, os.W_OK)
    if not in_folder or (path.exists() and not path.is_file()):
        raise ValueError(f"{text} is not a file in a folder that you can write to.")
    return path


def _list_faults(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    level = None
    for kind in FAULTS:
        if kind.level != level:
            level = kind.level
            note = " (from Python only)" if issubclass(kind, SystemFault) else ""
            say(f"{level.capitalize()} faults{note}")
        meaning = " ".join((inspect.getdoc(kind) or "").replace("_", "-").split())
        say(f"  {usage(kind)}\n{textwrap.indent(textwrap.fill(meaning, 90), ' ' * 6)}")
    say(f"\n{AIMING}")
    context.exit()


@click.command()
@click.option(
    "--url",
    "server",
    metavar="URL",
    callback=_read_with(parse_url),
    help="The server to dial, on loopback. The default is 127.0.0.1 at --ws-port.",
)
@click.option(
    "--plugin",
    "kind",
    type=click.Choice(["classic", *BUNDLED]),
    default="classic",
    show_default=True,
    help="Which plugin. With bundled-awkward, RemNote has every quirk that is reported of it.",
)
@click.option(
    "--plugin-version",
    "version",
    default=NEWEST_VERSION,
    metavar="V",
    show_default=True,
    callback=_read_with(Version.parse),
    help="The classic plugin's: from 0.3 to 0.18, original or head.",
)
@click.option(
    "--notes",
    metavar="FILE",
    callback=_read_with(KnowledgeBase.load),
    help="The notes to start from, as JSON. The default is a small sample.",
)
@click.option(
    "--save-notes",
    metavar="FILE",
    callback=_read_with(_writable),
    help="On exit, write the resulting notes here, in the same format.",
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="SPEC",
    callback=_read_with(_fault),
    help="Inject a fault, such as reply-late:6,action=create_note. May be repeated.",
)
@click.option(
    "--list-faults",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_faults,
    help="Explain every fault, and exit.",
)
@click.option(
    "--search",
    type=click.Choice(get_args(SearchKind)),
    default="all-words",
    help="With any-word, search is loose and shows new notes late.",
)
@click.option(
    "--setting",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_with(_setting),
    help="Change a setting of the plugin: "
    f"{', '.join(map(dashed, asdict(PluginSettings())))}. May be repeated.",
)
@click.option(
    "--note-cost",
    default="0",
    metavar="SECONDS",
    callback=_read_with(_cost),
    help="The time that each note touched takes.",
)
@click.option(
    "--origin",
    default=MARKETPLACE_ORIGIN,
    metavar="ORIGIN",
    show_default=True,
    callback=_read_with(_origin),
    help="The Origin header, or none.",
)
@click.option("--seed", default=0, help="Decides all jitter and chance.")
@accept(WS_PORT, *LOGGING)
def simulate(
    server: Endpoint | None,
    kind: str,
    version: Version,
    save_notes: Path | None,
    faults: list[Fault],
    settings: list[tuple[str, object]],
    **options: Any,
) -> None:
    """Run a simulated RemNote plugin against a server, until interrupted.

    SIGUSR1 presses its Reconnect button, and SIGUSR2 heals every fault.
    """
    set_up_logging("info")
    server = server or parse_url(f"ws://127.0.0.1:{Settings(**read_options((WS_PORT,))).ws_port}")
    if kind in BUNDLED and version.name != NEWEST_VERSION:
        raise click.UsageError("--plugin-version is the classic plugin's. Drop it, or --plugin.")
    plugin = SimulatedPlugin(kind if kind in BUNDLED else version.name, **options)
    plugin.settings = plugin.settings.overridden(dict(settings))
    plugin.remnote.settings["forbid-writes"] = not plugin.settings.accept_write_operations
    for fault in faults:
        plugin.fault(fault)
    with logging_in_background():
        trio.run(_run, plugin, server, save_notes)
        exit_soon()  # The log's last lines wait for a reader, and there may be none.


async def _run(plugin: SimulatedPlugin, server: Endpoint, save_to: Path | None) -> None:
    """Run until a signal. Cancelling saves nothing."""

    def log(event: Event) -> None:
        plugin.requests.clear()  # Nobody reads that list here, and a long run must stay flat.
        if event.kind != "finished" and logger.isEnabledFor(logging.INFO):
            logger.info("%s", _describe(event))

    plugin.observer = log
    buttons = {
        getattr(signal, name): press
        for name, press in (("SIGUSR1", plugin.reconnect), ("SIGUSR2", plugin.heal))
        if hasattr(signal, name)  # Windows has neither.
    }
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *buttons) as signals:
        count = len(plugin.notes.notes)
        # The URL's path is left out: it may be a pairing secret.
        logger.info("Plugin %s with %d notes is dialling %s", plugin.version, count, server.host)
        async with trio.open_nursery() as nursery:
            await nursery.start(plugin.run, server)
            while (number := await anext(signals)) in buttons:
                buttons[number]()
            plugin.stop()
        if save_to is not None:
            plugin.heal()  # A fault may have opened other notes.
            _save(plugin.notes, save_to)


def _describe(event: Event) -> str:
    frame = event.frame or {}
    parts = [event.detail, frame.get("type") or frame.get("action"), frame.get("id")]
    if logger.isEnabledFor(logging.DEBUG) and event.kind in ("received", "sent"):
        parts = [json.dumps(frame, ensure_ascii=False)]
    elif event.kind in ("sent", "lost") and "id" in frame:
        parts.insert(1, "error" if "error" in frame else "result")
    elif event.kind == "connected":
        parts = [f"connection {event.connection}"]
    words = " ".join(str(part) for part in parts if part)[:MAX_LOG_LINE]
    kind = f"rival {event.kind}" if event.rival else event.kind
    return f"{kind:<12} {' '.join(words.splitlines())}"


def _save(notes: KnowledgeBase, path: Path) -> None:
    text = json.dumps(notes.to_json(), ensure_ascii=False, indent=1) + "\n"
    try:
        save_whole(path, text.encode(errors="backslashreplace"))  # It may be the --notes file.
    except OSError as error:
        raise click.ClickException(f"Cannot save the notes to {path}: {error.strerror}.") from None
    logger.info("Saved %d notes to %s", len(notes.notes), path)
