"""Runs one tool call's lists of reads.

Cancelling stops a list inside RemNote at its next call, and leaves nothing behind.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from trio_bridge.calls import MAX_CALL_SECONDS
from trio_bridge.link.outcomes import Done, Refused
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.bundled import calls
from trio_bridge.remnote.bundled.calls import Call, Reply, Stop, call, on
from trio_bridge.remnote.bundled.records import KEYS, Record, not_found, records
from trio_bridge.remnote.errors import RequestError

# About half a second of reads, which is the longest that they hold up a write.
MAX_LIST_CALLS = 1000


class Client:
    def __init__(self, plugin: Plugin, warn: Callable[[str], None], deadline: float) -> None:
        self.plugin = plugin
        self.warn = warn
        self.deadline = deadline
        self.requests = 0
        # The ids of RemNote's built-in powerups, once read. It may list them among a note's tags.
        self.powerups: set[str] | None = None

    async def send(self, listed: Sequence[Call], deadline: float | None = None) -> Reply:
        """One request, however far it gets."""
        self.requests += 1
        deadline = deadline or self.deadline
        outcome = await self.plugin.request(*calls.request(listed, deadline), timeout=deadline)
        if isinstance(outcome, Refused):
            raise calls.refusal(outcome.error)
        if not isinstance(outcome, Done):
            raise RequestError.unanswered(outcome)
        reply = Reply.of(outcome.result)
        if not reply.stop and len(reply.answers) != len(listed):
            raise calls.unreadable(ValueError("answers do not match the calls"))
        return reply

    async def run(self, listed: Sequence[Call], deadline: float | None = None) -> list[Any]:
        """The answers to any number of reads, asked for in parts that each fit the deadline."""
        answers: list[Any] = []
        while part := listed[len(answers) : len(answers) + MAX_LIST_CALLS]:
            reply = await self.send(part, deadline)
            answers += reply.answers
            goes_on = reply.stop is Stop.BUDGET or (reply.stop is Stop.SIZE and reply.answers)
            if reply.stop and not goes_on:
                raise reply.error()
        return answers

    async def one(self, read: Call) -> Any:
        return (await self.run([read]))[0]

    async def bulk(self, read: Call) -> Any:
        """A read that RemNote cannot split, which may take as long as a tool call may."""
        deadline = max(self.deadline, calls.deadline_for(MAX_CALL_SECONDS))
        return (await self.run([read], deadline))[0]

    async def ask(self, rem_ids: Iterable[str], method: str, /, **args: Any) -> dict[str, Any]:
        """What each of these notes answers to one call, by id."""
        ids = list(dict.fromkeys(rem_ids))
        return dict(zip(ids, await self.run([on(i, method, **args) for i in ids]), strict=True))

    async def which(self, rem_ids: Iterable[str], method: str, /, **args: Any) -> set[str]:
        """Those of these notes that answer yes."""
        return {rem_id for rem_id, yes in (await self.ask(rem_ids, method, **args)).items() if yes}

    async def record(self, rem_id: str) -> Record:
        """Raises `NoteNotFoundError`."""
        if (raw := await self.one(on(rem_id, "findOne").picking(*KEYS))) is None:
            raise not_found(rem_id)
        return Record.of(raw)

    async def records(self, rem_ids: Iterable[str]) -> dict[str, Record]:
        """Those of these notes that exist, by id."""
        ids = list(dict.fromkeys(rem_ids))
        parts = [ids[at : at + MAX_LIST_CALLS] for at in range(0, len(ids), MAX_LIST_CALLS)]
        answers = await self.run([call("rem.findMany", remIds=p).picking(*KEYS) for p in parts])
        return {record.id: record for answer in answers for record in records(answer)}
