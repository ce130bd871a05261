"""`trio-bridge pair`: closes the port to everything but the user's own plugin."""

import click

from trio_bridge.cli.options import settings_options
from trio_bridge.cli.terminal import say
from trio_bridge.link import pairing
from trio_bridge.link.state_directories import directories_in_force
from trio_bridge.settings import Settings


@click.command()
@click.option("--off", is_flag=True, help="Forget the secret, and admit the plain URL again.")
@settings_options
def pair(settings: Settings, off: bool) -> None:
    """Print a URL with a secret path. From then on, servers admit that URL alone."""
    try:
        if off:
            _unpair(settings)
        else:
            _pair(settings)
    except OSError as error:
        raise click.ClickException(
            f"Cannot change the pairing in {settings.state_dir} ({error}). "
            "Repair that directory, or set TRIO_BRIDGE_HOME to one that is writable."
        ) from None


def _pair(settings: Settings) -> None:
    secret = pairing.pair(*directories_in_force(settings.state_dir))
    # Only the URL goes to stdout, so that it can be piped to the clipboard.
    say(pairing.plugin_url(settings.ws_port, secret))
    say(
        "Paste this URL into your plugin's settings in RemNote, and keep it secret. The bundled "
        'plugin (trio-bridge) calls the setting "Bridge address"; in the classic one (Automation '
        "Bridge) it is the server's URL.\n"
        "Servers now admit no other, with no restart. `trio-bridge pair --off` undoes it.",
        err=True,
    )


def _unpair(settings: Settings) -> None:
    was_on = [pairing.unpair(each) for each in directories_in_force(settings.state_dir)]
    if any(was_on):
        url = pairing.plugin_url(settings.ws_port, None)
        say(f"Pairing is off. The plugin's URL can be {url} again.")
    else:
        say("Pairing was already off.")
