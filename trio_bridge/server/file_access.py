"""Which of this machine's files a call may read."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import trio
from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines.disk import is_within
from trio_bridge.server.quoting import abridge

Roots = Callable[[], Awaitable[Sequence[Path]]]
"""Asks the client for the folders that it works in."""


async def no_roots() -> Sequence[Path]:
    """The `Roots` of a caller who has none. Cancelling leaves nothing behind."""
    await trio.lowlevel.checkpoint()
    return ()


@frozen
class FileAccess:
    """A client that is not `local` may be on any machine, so its word opens no folder here."""

    allowed: tuple[Path, ...] = ()
    local: bool = False
    roots: Roots = no_roots

    async def locate(self, given: str) -> tuple[Path, list[Path]]:
        """The file or folder, and the folders that may be read. Cancelling leaves nothing behind.

        A refusal never tells whether something is there, outside those folders.
        """
        if not (self.local or self.allowed):
            raise refuse(
                "This server reads no files. Give the text as content, or have the user start it "
                "with --allow-files DIR."
            )
        roots = await self.roots() if self.local else ()
        # A folder may be on a network drive that no longer answers.
        path, folders = await trio.to_thread.run_sync(
            self._find, given, roots, abandon_on_cancel=True
        )
        if path is None:
            raise refuse(
                f"There is no file {abridge(given)!r} in the folders that this server may read: "
                f"{', '.join(map(str, folders)) or 'none'}. Correct the path, give the text as "
                "content, or have the user start it with --allow-files DIR."
            )
        return path, folders

    def _find(self, given: str, roots: Sequence[Path]) -> tuple[Path | None, list[Path]]:
        bases = [*roots, *(_working_directory() if self.local else ()), *self.allowed]
        folders = list(dict.fromkeys(Path(os.path.realpath(base)) for base in bases))
        for base in folders:
            path = base / os.path.expanduser(given)
            # On Windows, a mere look at another host's share would sign in to it.
            if path.drive.startswith("\\\\") and path.drive not in (f.drive for f in folders):
                continue
            if os.path.exists(path) and is_within(path, folders):
                return path, folders
        return None, folders


def _working_directory() -> list[Path]:
    """Some clients start their servers at the top of the disk, which nobody chose to share."""
    with suppress(OSError):  # It has been deleted.
        if (here := Path.cwd()) != here.parent:
            return [here]
    return []
