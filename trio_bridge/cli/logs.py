"""Sends the log to stderr, and to a file if one is named."""

import logging
import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path

from trio_bridge.bugs import without_text
from trio_bridge.cli.terminal import printable

MAX_QUEUED_RECORDS = 10_000


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _LossyHandler(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


def _drop_exception_text(record: logging.LogRecord) -> bool:
    """Libraries log whole exceptions as errors, and an exception's text may quote a note."""
    raised = record.exc_info and record.exc_info[1]
    if raised and not logging.getLogger("trio_bridge").isEnabledFor(logging.DEBUG):
        record.exc_info, record.exc_text = None, without_text(raised)
    return True


def start_logging(level: int, file: Path | None) -> None:
    """Raises `OSError` if the file cannot be opened."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if file is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        # For the user's eyes alone, because the debug log holds note text.
        os.close(os.open(file, os.O_CREAT | os.O_APPEND | os.O_WRONLY, 0o600))
        handlers.insert(0, logging.FileHandler(file, encoding="utf-8", errors="backslashreplace"))
    for handler in handlers:
        handler.setFormatter(_Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
        handler.addFilter(_drop_exception_text)
    # Below a warning, libraries log URLs and headers: the pairing secret, and Kagi's token.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=handlers, force=True)
    logging.getLogger("trio_bridge").setLevel(level)
    # As an error, this one quotes any message that it cannot parse, and so perhaps a note.
    logging.getLogger("mcp.server.sse").setLevel(logging.CRITICAL)


@contextmanager
def logging_in_background() -> Iterator[None]:
    """Write the log from a thread, so that a client that never reads stderr stalls no call."""
    root = logging.getLogger()
    records: queue.Queue[logging.LogRecord] = queue.Queue(MAX_QUEUED_RECORDS)
    queueing = _LossyHandler(records)
    queueing.addFilter(_drop_exception_text)  # It makes each record one text before queueing it.
    handlers, root.handlers = root.handlers, [queueing]
    writer = QueueListener(records, *handlers)
    writer.start()
    try:
        yield
    finally:
        root.handlers = handlers
        with suppress(queue.Full):
            writer.stop()
