"""What the user has in RemNote: the notes that are open, and which plugin works on them."""

import trio
from attrs import asdict

from trio_bridge import __version__
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.model import (
    BUNDLED,
    KnowledgeBase,
    PluginModel,
    PluginSettings,
    Quirks,
    RemNote,
    SearchKind,
)
from trio_bridge.testing.relay import PROTOCOL

NEWEST_VERSION = "0.17.0"


class Installation:
    """The classic plugin is `model`, and the bundled one calls `remnote`. Both work on `notes`."""

    def __init__(self, version: str, notes: KnowledgeBase, search: SearchKind, seed: int) -> None:
        self.version = version
        self.notes = notes
        classic = NEWEST_VERSION if self.bundled else version
        self.model = PluginModel(notes, classic, search=search, now=_now)
        self.remnote = RemNote(notes, BUNDLED.get(version, Quirks()), now=_now, seed=seed)
        #: What a `KnowledgeBaseSwitch` opens.
        self.other_notes = KnowledgeBase(notes.clock)
        self.other_notes.id, self.other_notes.name = "kb-other", "Other notes"

    @property
    def bundled(self) -> bool:
        return isinstance(self.version, str) and self.version in BUNDLED

    @property
    def settings(self) -> PluginSettings:
        """The classic plugin's. The bundled one's are `remnote.settings`."""
        return self.model.settings

    @settings.setter
    def settings(self, settings: PluginSettings) -> None:
        self.model.settings = settings

    def _hello(self) -> Frame | None:
        if not self.bundled:
            return self.model.hello
        return {
            "type": "bundled_hello",
            "protocol": PROTOCOL,
            "release": __version__,
            "knowledgeBase": {"_id": self.notes.id, "name": self.notes.name},
        }

    def _become(self, version: str) -> None:
        if version == self.version:
            return
        self.version = version
        if not self.bundled:
            old = self.model
            self.model = PluginModel(self.notes, version, search=old.search, now=_now)
            # What the user chose is kept. The rest take the new version's defaults.
            defaults = asdict(PluginSettings.defaults(old.version))
            chosen = {k: v for k, v in asdict(old.settings).items() if v != defaults[k]}
            self.settings = self.settings.overridden(chosen)
            self.model.index_lag = old.index_lag
        elif self.remnote.quirks == Quirks():  # Quirks that a test has set are RemNote's, and stay.
            self.remnote.quirks = BUNDLED[version]

    def _open(self, notes: KnowledgeBase) -> None:
        old, self.notes, self.other_notes = self.remnote, notes, self.notes
        self.model.knowledge_base = notes
        # A new one, so that a call that the old one is sitting on lands in the old notes.
        self.remnote = new = RemNote(notes, old.quirks, now=_now)
        new.settings, new.index_lag = old.settings, old.index_lag
        new.calls, new.seconds = old.calls, old.seconds


def _now() -> float:
    return trio.current_time() if trio.lowlevel.in_trio_run() else 0.0
