"""`trio-bridge` itself: it serves stdio, or hands over to a subcommand."""

import importlib
import keyword
from collections.abc import Sequence

import click

from trio_bridge import __version__
from trio_bridge.cli import COMMANDS
from trio_bridge.cli.options import (
    LOGGING,
    SETTINGS,
    accept,
    flags_without_effect,
    read_settings,
    set_up_logging,
)
from trio_bridge.cli.terminal import say

INTERRUPTED = 130
_SERVE_FLAGS = ("--http-port", "--http-host", "--allow-host")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        suffix = "_" if keyword.iskeyword(cmd_name) else ""
        module = importlib.import_module(f"trio_bridge.cli.{cmd_name}{suffix}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(COMMANDS.items()))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="trio-bridge %(version)s")
@accept(*SETTINGS, *LOGGING)
@click.pass_context
def root(context: click.Context) -> None:
    """Let agents work in your RemNote notes. With no command, serve MCP on stdin and stdout."""
    if context.invoked_subcommand is None:
        from trio_bridge.cli.serving import serve_stdio

        settings = read_settings()
        set_up_logging("info")
        serve_stdio(settings)
    elif command := root.get_command(context, context.invoked_subcommand):
        for flag in flags_without_effect(command):
            say(f"{flag} has no effect on `{command.name}`.", err=True)


def run(arguments: Sequence[str]) -> int:
    """Returns the exit code. A mistake gets one line, since it often lands in a client's log."""
    try:
        code = root.main(arguments, prog_name="trio-bridge", standalone_mode=False)
    except click.ClickException as error:
        message = error.format_message()
        # The Node server that people switch from takes these with no command.
        if isinstance(error, click.NoSuchOption) and error.option_name in _SERVE_FLAGS:
            message = f"{error.option_name} is for HTTP. Put it after `trio-bridge serve`."
        say(f"Error: {message}", err=True)
        return error.exit_code
    except click.Abort:
        return INTERRUPTED
    return code if isinstance(code, int) else 0
