"""The options that commands share, each with its environment variable.

They may come before or after a subcommand. So flags are only noted as click meets them, and the
variables are read afterwards, for whatever no flag has set.
"""

import functools
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click
from attrs import evolve, frozen

from trio_bridge.cli.logs import start_logging
from trio_bridge.link.state_directories import directory_to_use
from trio_bridge.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

MAX_SECONDS = 86_400

_LEVELS = {
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warning": logging.WARNING,
    "error": logging.ERROR,
    "critical": logging.CRITICAL,
    "silent": logging.CRITICAL + 1,
}
# The names that Node's servers take.
_LEVEL_ALIASES = {"trace": "debug", "warn": "warning", "fatal": "critical"}


@frozen
class Option:
    """`parse` raises `ValueError` with the right form. A flag with no `metavar` is a switch."""

    name: str
    flag: str | None
    variable: str | None
    metavar: str | None
    parse: Callable[[str], Any]
    help: str
    repeatable: bool = False
    separator: str = ","  # Between the values of a repeatable one.


def port(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", text) and 1 <= int(text) <= 65_535):
        raise ValueError("a port from 1 to 65535")
    return int(text)


def seconds(text: str, *, least: float = 0.001) -> float:
    with suppress(ValueError):
        if least <= float(text) <= MAX_SECONDS:
            return float(text)
    raise ValueError(f"a number of seconds from {least:g} to {MAX_SECONDS}")


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("1 or 0 (or true, false, yes, no, on, off)")
    return text.lower() in ("1", "true", "yes", "on")


def _family(text: str) -> str:
    if text.lower() not in ("remnote", "kagi", "lean", "all"):
        raise ValueError("remnote, kagi, lean or all")
    return text.lower()


def _note_names(text: str) -> tuple[str, ...]:
    # A blank one, as from an unset variable in a script, must not leave the window unconfined.
    names = tuple(name.strip() for name in text.split("\n"))
    if not all(names):
        raise ValueError("a note's id, title or path")
    return names


def _origins(text: str) -> tuple[str, ...]:
    origins = tuple(origin.rstrip("/").lower() for origin in text.replace(",", " ").split())
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[\[\]a-z0-9_.:-]+", o) for o in origins):
        raise ValueError("an origin such as https://example.com, with no path or wildcard")
    return origins


def _path(text: str) -> Path:
    # A client's configuration passes through no shell that would expand `~`.
    return Path(os.path.expanduser(text)).absolute()


def _folders(text: str) -> tuple[Path, ...]:
    folders = tuple(map(_path, filter(None, text.split(os.pathsep))))
    if not (folders and all(map(os.path.isdir, folders))):
        raise ValueError("a folder that exists")
    return folders


def _level(text: str) -> int:
    name = _LEVEL_ALIASES.get(text.lower(), text.lower())
    if name not in _LEVELS:
        raise ValueError("one of " + ", ".join(_LEVELS))
    return _LEVELS[name]


WS_PORT = Option("ws_port", "--ws-port", "REMNOTE_WS_PORT", "PORT", port,
                 "The port that the plugin dials (default 3002).")  # fmt: skip
SETTINGS = (
    WS_PORT,
    Option("timeout", "--timeout", "TRIO_BRIDGE_TIMEOUT", "SECONDS", seconds,
           "How long to wait for each of the plugin's answers (default 5)."),
    Option("read_only", "--read-only", "TRIO_BRIDGE_READ_ONLY", None, _switch,
           "Hide the tools that write, and refuse them."),
    Option("within", "--within", "TRIO_BRIDGE_WITHIN", "NOTE", _note_names,
           "See and change only this note and those under it. May be repeated.",
           repeatable=True, separator="\n"),
    Option("write_within", "--write-within", "TRIO_BRIDGE_WRITE_WITHIN", "NOTE", _note_names,
           "Change only this note and those under it. May be repeated.",
           repeatable=True, separator="\n"),
    Option("tools", "--tools", "TRIO_BRIDGE_TOOLS", "FAMILY", _family,
           "remnote or kagi offers one family; lean lists one tool for each job (default all)."),
    Option("allowed_origins", "--allow-origin", "TRIO_BRIDGE_ALLOW_ORIGINS", "ORIGIN", _origins,
           "Also admit a plugin from this web origin. May be repeated.", repeatable=True),
    Option("plugin_files_port", None, "TRIO_BRIDGE_PLUGIN_FILES_PORT", "PORT", port,
           "The port on which the bundled plugin's files are served (default 3003)."),
    Option("allowed_files", "--allow-files", "TRIO_BRIDGE_ALLOW_FILES", "DIR", _folders,
           "Let remnote_import read the files in this folder. May be repeated.",
           repeatable=True, separator=os.pathsep),
    Option("home", None, "TRIO_BRIDGE_HOME", "DIRECTORY", _path,
           "Where the journal, the lock and the pairing secret are kept."),
)  # fmt: skip
BUNDLED_PLUGIN = Option("bundled_plugin", None, "TRIO_BRIDGE_BUNDLED_PLUGIN", None, _switch,
                        "Turn the bundled plugin on as a server starts.")  # fmt: skip
LOGGING = (
    Option("log_level", "--log-level", "TRIO_BRIDGE_LOG_LEVEL", "LEVEL", _level,
           "debug, info, warning, error, critical or silent."),
    Option("verbose", "--verbose", None, None, _switch,
           "The same as --log-level debug, which logs note text too."),
    Option("log_file", "--log-file", "TRIO_BRIDGE_LOG_FILE", "FILE", _path,
           "Append the log to this file, as well as to stderr."),
)  # fmt: skip


def settings_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a subcommand every shared option, and pass it `Settings` as its first argument."""

    @functools.wraps(command)
    def with_settings(**own: Any) -> Any:
        return command(read_settings(), **own)

    return accept(*SETTINGS)(logging_options(with_settings))


def logging_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a subcommand the logging options, and set up the log before it runs."""

    @functools.wraps(command)
    def with_logging(*arguments: Any, **own: Any) -> Any:
        set_up_logging("warning")
        return command(*arguments, **own)

    return accept(*LOGGING)(with_logging)


def accept(*options: Option) -> Callable[[Command], Command]:
    """Declare the options' flags to click, which then notes them for `read_settings`."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            if option.flag is not None:
                command = click.option(
                    option.flag,
                    metavar=option.metavar,
                    is_flag=option.metavar is None,
                    multiple=option.repeatable,
                    expose_value=False,
                    callback=functools.partial(_note_flag, option),
                    help=option.help + (f" [{option.variable}]" if option.variable else ""),
                )(command)
        return command

    return decorate


def read_settings() -> Settings:
    chosen = read_options(SETTINGS)
    settings = Settings(**chosen)
    if "home" in chosen or os.environ.get("XDG_STATE_HOME", "").strip():
        return settings
    return evolve(settings, home=directory_to_use(settings.state_dir).parent)


def set_up_logging(default_level: str) -> None:
    chosen = read_options(LOGGING)
    level = logging.DEBUG if "verbose" in chosen else chosen.get("log_level")
    try:
        start_logging(level or _LEVELS[default_level], chosen.get("log_file"))
    except OSError as error:
        problem = f"Cannot write the log to {chosen['log_file']}: {error.strerror}."
        raise click.UsageError(f"{problem} Give --log-file another path.") from None


def flags_without_effect(command: click.Command) -> list[str]:
    """The shared flags that came before this command, and that it does not take."""
    given = click.get_current_context().meta.get(__name__, {})
    taken = {flag for parameter in command.params for flag in parameter.opts}
    flags = (option.flag for option in SETTINGS + LOGGING if option.name in given)
    return [flag for flag in flags if flag and flag not in taken]


def parse_or_fail(parse: Callable[[str], Any], source: str, text: str) -> Any:
    try:
        return parse(text.strip())
    except ValueError as form:
        raise click.UsageError(f"{source} must be {form}, not {text!r}.") from None


def _note_flag(option: Option, context: click.Context, _: click.Parameter, value: Any) -> None:
    if value not in (None, False, ()):
        flags = context.meta.setdefault(__name__, {})  # `meta` is shared with subcommands.
        if option.repeatable:
            value = option.separator.join(filter(None, [flags.get(option.name), *value]))
        flags[option.name] = str(value)


def read_options(options: tuple[Option, ...]) -> dict[str, Any]:
    flags = click.get_current_context().meta.get(__name__, {})
    chosen = {}
    for option in options:
        if option.flag and option.name in flags:
            chosen[option.name] = parse_or_fail(option.parse, option.flag, flags[option.name])
        elif option.variable and (text := os.environ.get(option.variable, "")).strip():
            chosen[option.name] = parse_or_fail(option.parse, option.variable, text)
    return chosen
