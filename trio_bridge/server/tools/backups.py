"""What `remnote_import` does with a backup."""

from pathlib import Path, PurePath
from typing import Any

from attrs import frozen

from trio_bridge.calls import Progress, refuse
from trio_bridge.outlines import disk
from trio_bridge.remnote.jobs.backups import file_format, restore
from trio_bridge.remnote.runner import Notes
from trio_bridge.remnote.saved_notes import Saved
from trio_bridge.server.tools.common import clean_text

TOOL = "remnote_import"


def is_backup(name: str | None, format: str | None) -> bool:
    return format == "json" if format else PurePath(name or "").suffix.lower() == ".json"


def check_unused(**options: object) -> None:
    if given := [name for name, value in options.items() if value]:
        raise refuse(f"A restore adds what is missing, and takes no {given[0]}. Leave it out.")


@frozen
class Restore:
    """To the journal, the tool and the command are one call, so either can finish the other's."""

    parent: str
    dry_run: bool
    force: bool

    async def run(
        self, notes: Notes, backup: Saved, digest: str, progress: Progress, may_pause: bool
    ) -> Any:
        """Cancelling keeps the notes that were made, and a repeat makes the rest."""
        if self.dry_run:
            return await notes.read(lambda s: restore.preview(s, self.parent, backup), progress)
        return await notes.write(
            TOOL,
            {"parent": clean_text(self.parent), "content": digest, "format": "json"},
            lambda write: restore.restore(write, self.parent, backup, may_pause),
            progress,
            self.force,
        )


def load_backup(path: Path) -> tuple[Saved, str]:
    if path.is_dir():
        raise refuse(f"{path.name} is a folder, and a backup is one file. Name that file.")
    return file_format.read(disk.read_file(path, file_format.MAX_BACKUP_BYTES))
