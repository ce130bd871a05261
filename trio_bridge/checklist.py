"""One line of what `doctor` and `plugin check` print."""

from typing import Literal

from attrs import frozen


@frozen
class Check:
    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str | None = None
