"""Reading the summarizer's reply, which has come in three forms.

    update:{...} ... final:{...}          whole snapshots, of which the last has the Markdown
    hi:{...} new_message.json:{...}       messages, of which the last counts
    {...}                                 one bare object

A frame is `tag:JSON` and ends with a NUL byte.
"""

import codecs
from typing import Any

from attrs import define, field

from trio_bridge.calls import CallError, refuse
from trio_bridge.kagi import failures
from trio_bridge.kagi.page import find_obstacle, plain_text
from trio_bridge.kagi.replies import json_object, string
from trio_bridge.kagi.token import Token
from trio_bridge.results import clip

# Each frame may repeat the whole summary so far.
MAX_STREAM_BYTES = 16 * 2**20
MAX_REASON_BYTES = 500

# Only these are passed on as progress, so that Kagi's own text never is.
_STAGES = ("reading", "thinking", "generating")


@define
class SummaryStream:
    """Bytes in, a summary out. It does no I/O."""

    _token: Token
    stage: str = field(init=False, default="working")
    _ending: str | CallError | None = field(init=False, default=None, repr=False)
    _unfinished: bytearray = field(init=False, factory=bytearray, repr=False)
    _saw_known_tag: bool = field(init=False, default=False)
    _saw_unknown_tag: bool = field(init=False, default=False)

    @property
    def ended(self) -> bool:
        """Whether a closing frame has come. A later one would still replace it."""
        return self._ending is not None

    def feed(self, chunk: bytes) -> None:
        first, *others = chunk.split(b"\0")
        self._unfinished += first
        for other in others:
            self._take(_trim(self._unfinished), whole=True)
            self._unfinished = bytearray(other)

    def end_with(self, markdown: str) -> None:
        """Take a summary that came whole, and not as frames."""
        self._ending = self._summary(markdown)

    def finish(self) -> str:
        """The summary's Markdown, or else a `CallError`."""
        self._take(_trim(self._unfinished), whole=False)
        if isinstance(self._ending, str):
            return self._ending
        if self._ending is None and self._saw_unknown_tag and not self._saw_known_tag:
            raise failures.changed_layout("the summary came in an unknown form")
        raise self._ending or failures.cut_short()

    def _take(self, frame: bytes, *, whole: bool) -> None:
        if frame.startswith(b"<") and not self.ended:
            self._ending = find_obstacle(frame) or failures.page_for_summary()
            return
        tag, _, payload = (b"bare", b"", frame) if frame.startswith(b"{") else frame.partition(b":")
        if tag not in (b"update", b"final", b"hi", b"new_message.json", b"bare"):
            self._saw_unknown_tag |= whole and bool(frame)
            return
        self._saw_known_tag = True
        if tag == b"hi":
            return
        body = json_object(payload)
        if body is None:
            if whole and tag != b"update":
                self._ending = failures.changed_layout("the summary is not a JSON object")
        elif tag == b"new_message.json":
            self._take_message(body)
        else:
            self._take_snapshot(tag, body)

    def _take_message(self, body: dict[str, Any]) -> None:
        state = body.get("state", "done")
        if state == "error":
            self._ending = self._failure(string(body, "reply"))
        else:
            self._ending = self._summary(string(body, "md")) if state == "done" else None

    def _take_snapshot(self, tag: bytes, body: dict[str, Any]) -> None:
        data, text = body.get("output_data"), string(body, "output_text")
        if body.get("error"):
            self._ending = self._failure(text or string(body, "error"))
        elif tag == b"final":
            self._ending = self._summary(string(data, "markdown"))
        elif tag == b"bare":
            self._ending = self._summary(string(data, "markdown") or _without_markup(text))
        elif (status := string(data, "status")) in _STAGES:
            self.stage = status

    def _summary(self, markdown: str) -> str | CallError:
        if not markdown:
            return refuse("Kagi returned an empty summary. Try again, or try another page.")
        return self._token.hide(markdown)

    def _failure(self, html: str) -> CallError:
        return failures.no_summary(clip(self._token.hide(plain_text(html)), MAX_REASON_BYTES))


def _trim(frame: bytearray) -> bytes:
    return bytes(frame).removeprefix(codecs.BOM_UTF8).strip()


def _without_markup(text: str) -> str:
    return plain_text(text) if text.lstrip().startswith("<") else text
