"""Asking for one summary."""

import re
from typing import TYPE_CHECKING

import trio
from attrs import define

from trio_bridge.calls import MAX_RESULT_BYTES, CallError, Failure, refuse
from trio_bridge.kagi.stream import SummaryStream
from trio_bridge.kagi.ticker import Ticker
from trio_bridge.results import clip, size_of

if TYPE_CHECKING:
    from trio_bridge.kagi.route import Route

LANGUAGES = (
    "BG", "CS", "DA", "DE", "EL", "EN", "ES", "ET", "FI", "FR", "HU", "ID", "IT", "JA", "KO",
    "LT", "LV", "NB", "NL", "PL", "PT", "RO", "RU", "SK", "SL", "SV", "TR", "UK", "ZH", "ZH-HANT",
)  # fmt: skip
MAX_URL_LENGTH = 4_000
PROGRESS_SECONDS = 2
# How long a stream may stay open after its closing frame.
LINGER_SECONDS = 2

_WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+(?:[/?#].*)?", re.IGNORECASE)


def summary_parameters(url: str, summary_type: str, language: str) -> dict[str, str]:
    if len(url) > MAX_URL_LENGTH or not _WEB_ADDRESS.fullmatch(url.strip()):
        raise refuse(
            f"url must be a whole web address of at most {MAX_URL_LENGTH:,} characters, such as "
            "https://example.com/article."
        )
    code = language.strip().upper().replace("_", "-") or "EN"
    if code not in LANGUAGES:
        raise refuse(
            f"Unsupported language code '{clip(language, 15)}' in target_language. "
            f"Supported languages: {', '.join(LANGUAGES)}"
        )
    return {"url": url.strip(), "target_language": code, "summary_type": summary_type}


@define
class Summary:
    _route: "Route"
    _parameters: dict[str, str]
    _ticker: Ticker

    async def run(self, slots: trio.CapacityLimiter, deadline: float) -> str:
        """The summary's Markdown. Cancelling closes the request, and nothing is kept."""
        stream = SummaryStream(self._route.site.token)
        failure: CallError | None = CallError(
            Failure.UNKNOWN,
            "Summary timeout: Kagi did not finish in time. Try again, or try a shorter document.",
        )
        with trio.move_on_at(deadline) as scope:
            await self._ticker.report("Asking Kagi for a summary")
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._show_life, stream)
                async with slots:
                    failure = await self._download(stream, scope)
                nursery.cancel_scope.cancel()
        # What befalls the connection after the closing frame does not matter.
        if failure and not stream.ended:
            raise failure
        return _fit(await trio.to_thread.run_sync(stream.finish, abandon_on_cancel=True))

    async def _show_life(self, stream: SummaryStream) -> None:
        """One form of the stream says nothing until it ends."""
        while True:
            await trio.sleep(PROGRESS_SECONDS)
            await self._ticker.report(f"Kagi is {stream.stage}")

    async def _download(self, stream: SummaryStream, scope: trio.CancelScope) -> CallError | None:
        """Return a failure, which the nursery would wrap in a group if it were raised."""

        async def receive(chunk: bytes) -> None:
            stage = stream.stage
            await trio.to_thread.run_sync(stream.feed, chunk)
            if stream.ended:
                scope.deadline = min(scope.deadline, trio.current_time() + LINGER_SECONDS)
            elif stream.stage != stage:
                await self._ticker.report(f"Kagi is {stream.stage}")

        try:
            whole = await self._route.summarize(self._parameters, receive)
        except CallError as error:
            return error
        if whole is not None:
            stream.end_with(whole)
        return None


def _fit(markdown: str) -> str:
    if size_of(markdown) <= MAX_RESULT_BYTES:
        return markdown
    note = "\n\n[Cut to fit the size limit: {:,} more characters. Try summary_type takeaway.]"
    kept = clip(markdown, MAX_RESULT_BYTES - size_of("…" + note.format(len(markdown))))
    # End on a whole line, unless that would lose most of what fits.
    if (edge := kept.rfind("\n")) > len(kept) // 2:
        kept = kept[:edge]
    return kept + note.format(len(markdown) - len(kept))
