"""Logs an exception that nobody expected. Its text may quote a note, so that is for debug alone."""

import logging
import traceback

logger = logging.getLogger(__name__)


def log_bug(where: str, raised: BaseException) -> None:
    logger.error("%s met a bug in trio-bridge.\n%s", where, without_text(raised))
    logger.debug("In full:", exc_info=raised)


def without_text(raised: BaseException) -> str:
    """The kind of each exception and where it was raised, with nothing that it says."""
    return "\n".join(
        f"{type(error).__name__} at:\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
        for error in leaves(raised)
    )


def leaves(raised: BaseException) -> list[BaseException]:
    """What was really raised. Each nursery on its way has wrapped it in one more group."""
    if isinstance(raised, BaseExceptionGroup):
        return [leaf for member in raised.exceptions for leaf in leaves(member)]
    return [raised]
