"""`trio-bridge serve`: one process that serves many clients over HTTP."""

import logging
import os
import re
from functools import partial
from typing import TYPE_CHECKING

import click

from trio_bridge.cli import options
from trio_bridge.cli.exiting import exit_on_signals
from trio_bridge.cli.options import Option
from trio_bridge.cli.serving import run_server
from trio_bridge.server.http import listening
from trio_bridge.server.http.guard import Guard

if TYPE_CHECKING:
    from trio_bridge.server.mcp_server import Transport

logger = logging.getLogger(__name__)

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 3001


def _host(text: str) -> str:
    host = text.lower().removeprefix("[").removesuffix("]").removesuffix(".")
    if not re.fullmatch(r"[a-z0-9_.-]+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", host):
        raise ValueError("a name or an address, with no scheme, port or wildcard")
    return host


def _hosts(text: str) -> tuple[str, ...]:
    return tuple(map(_host, text.replace(",", " ").split()))


HTTP = (
    Option("port", "--http-port", "REMNOTE_HTTP_PORT", "PORT", options.port,
           f"The port that clients dial (default {DEFAULT_PORT})."),
    Option("host", "--http-host", "REMNOTE_HTTP_HOST", "ADDRESS", _host,
           f"The address to listen on (default {DEFAULT_HOST}). Off loopback, set a token too."),
    Option("names", "--allow-host", "TRIO_BRIDGE_ALLOW_HOSTS", "NAME", _hosts,
           "Also answer to this name, as behind a proxy. May be repeated.", repeatable=True),
)  # fmt: skip


@click.command()
@options.accept(*HTTP, *options.SETTINGS, *options.LOGGING)
def serve() -> None:
    """Serve MCP over HTTP to any number of clients, until SIGINT or SIGTERM.

    Streamable HTTP is at /mcp, and the older SSE transport at /sse. If TRIO_BRIDGE_TOKEN is set,
    clients must send it as a bearer token.
    """
    exit_on_signals()
    settings, http = options.read_settings(), options.read_options(HTTP)
    host, port = http.get("host", DEFAULT_HOST), http.get("port", DEFAULT_PORT)
    if port == settings.ws_port and settings.tools != "kagi":
        raise click.UsageError(f"--http-port and --ws-port are both {port}. Change one of them.")
    guard = Guard(names=frozenset((host, *http.get("names", ()))), token=_read_token())
    options.set_up_logging("info")
    # The port comes first: a server that cannot have it must not take over the plugin.
    try:
        addresses = listening.resolve(host)
        if guard.token is None and not all(address.is_loopback for address in addresses):
            raise click.UsageError(
                f"Other machines could reach your notes at {host}. Set TRIO_BRIDGE_TOKEN to a long "
                "random secret, or leave out --http-host."
            )
        sockets = listening.listen(addresses, port)
    except listening.ListenError as error:
        raise click.ClickException(str(error)) from None
    listening.allow_many_sockets()
    logger.info("Serving MCP at http://%s/mcp", listening.authority(host, port))

    def load_transport() -> "Transport":
        from trio_bridge.server.http.connections import serve_http

        return partial(serve_http, sockets, guard)

    run_server(settings, load_transport)


def _read_token() -> str | None:
    # Not an `Option`: a flag would show in the list of processes, and an error would quote it.
    token = os.environ.get("TRIO_BRIDGE_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise click.UsageError(
            "TRIO_BRIDGE_TOKEN must be printable ASCII with no spaces, so that it fits in a header."
        )
    return token or None
