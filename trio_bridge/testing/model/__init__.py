"""An in-memory RemNote, and the plugin's answers over it. Synchronous: no sockets, no tasks.

The model copies the plugin, quirks included, and shares no code with the bridge, so that the two
are able to disagree.
"""

from .knowledge_base import KnowledgeBase
from .note import Note
from .plugin_model import PluginModel
from .remnote import AWKWARD, BUNDLED, NotSimulatedError, Quirks, RemNote
from .request import Steps
from .search_index import SearchKind
from .settings import PluginSettings
from .versions import VERSIONS

__all__ = [
    "AWKWARD",
    "BUNDLED",
    "VERSIONS",
    "KnowledgeBase",
    "NotSimulatedError",
    "Note",
    "PluginModel",
    "PluginSettings",
    "Quirks",
    "RemNote",
    "SearchKind",
    "Steps",
]
