"""Ways to read through the bundled plugin, with RemNote's quirks off and on."""

import pytest

from trio_bridge.calls import no_progress
from trio_bridge.remnote.jobs.export import export
from trio_bridge.testing import SimulatedPlugin, open_system

either_way = pytest.mark.parametrize("version", ["bundled", "bundled-awkward"])


def system_with(notes=None, version="bundled-awkward", **options):
    return open_system(SimulatedPlugin(version, notes, **options))


async def outline_pages(system, rem_id, **more):
    pages = [await system.call("remnote_read_outline", remId=rem_id, **more)]
    while (last := pages[-1].splitlines()[-1]).startswith("cursor: "):
        pages.append(await system.call("remnote_read_outline", cursor=last.split()[1]))
    return pages


def bullets(pages):
    """The notes' lines, less their ids."""
    lines = (line for page in pages for line in page.splitlines())
    return "".join(f"{line.rpartition(' [')[0]}\n" for line in lines if line.lstrip()[:2] == "- ")


async def outline(system, rem_id, **more):
    return bullets(await outline_pages(system, rem_id, **more))


async def exported(system, rem_id):
    return await system.owner.bridge.notes.read(lambda s: export(s, rem_id), no_progress)


def ids(notes):
    return [note["remId"] for note in notes]
