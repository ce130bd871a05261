"""RemNote as a plugin meets it: a call's name and arguments in, a response or an error out.

It follows the SDK's typings and what plugin authors report. None of it was seen on live RemNote.
"""

from .host import RemNote
from .quirks import AWKWARD, BUNDLED, Quirks
from .state import NotSimulatedError

__all__ = ["AWKWARD", "BUNDLED", "NotSimulatedError", "Quirks", "RemNote"]
