"""What can go wrong at Kagi's end, each with the next step.

Where kagi-ken-mcp has words for a failure, ours start with the same words.
"""

from http import HTTPStatus

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.kagi.token import HOW_TO_SET, HOW_TO_SET_KEY

_CHECK_KAGI = (
    "Check that Kagi works in a browser and the plan is not used up, then update trio-bridge."
)


class BlockedError(CallError):
    """Kagi turned the session away, so the next request will probably fare no better."""


class StockError(CallError):
    """A list of results shows its `words` alone, exactly as kagi-ken-mcp does."""

    def __init__(self, failure: Failure, words: str, next_step: str) -> None:
        super().__init__(failure, f"{words}. {next_step}")
        self.words = words
        self.next_step = next_step


def search_timeout() -> CallError:
    return StockError(Failure.UNKNOWN, "Search timeout", "Try again, or check the network.")


def _blocked(message: str) -> BlockedError:
    return BlockedError(Failure.REFUSED, message)


def expired_token() -> CallError:
    return _blocked(f"Invalid or expired session token. {HOW_TO_SET}")


def sign_in() -> CallError:
    return _blocked(f"Kagi asked to sign in: the session token is wrong or expired. {HOW_TO_SET}")


def captcha() -> CallError:
    return _blocked(
        "Kagi showed a captcha: either the session token has expired or Kagi suspects automated "
        f"use. Stop, and check that Kagi works in a browser. Then renew the token. {HOW_TO_SET}"
    )


def challenge() -> CallError:
    return _blocked(
        "HTTP 403: Forbidden. A challenge page or a proxy turned the request away, which says "
        "nothing of your token or key. Stop, and check that Kagi works in a browser on this "
        "network, without any VPN."
    )


def bad_status(status: int, retry_after: str) -> CallError:
    # The standard phrase, since the server's own could say anything.
    phrase = next((known.phrase for known in HTTPStatus if known == status), "Unknown Status")
    words = f"HTTP {status}: {phrase}"
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return StockError(Failure.UNKNOWN, words, "The fault is at Kagi. Try again in a minute.")
    if status != HTTPStatus.TOO_MANY_REQUESTS:
        return StockError(Failure.REFUSED, words, _CHECK_KAGI)
    wait = _pause(retry_after)
    return _blocked(
        f"{words}. Kagi's rate limit was reached. Wait {wait}, then ask for less at once. If it "
        "lasts, check the plan's usage in Kagi's settings."
    )


def redirected(place: str, *, searching: bool) -> CallError:
    if not searching:
        return refuse(f"Kagi redirected the request to {place}, with no summary. {_CHECK_KAGI}")
    return refuse(
        f"Kagi redirected the request to {place}, as it does for a bang (such as !w, a lone ! or "
        "a leading backslash). Leave the bang out, or use site: instead."
    )


def changed_layout(detail: str) -> CallError:
    return refuse(
        f"Kagi's reply could not be read ({detail}); its layout may have changed. {_CHECK_KAGI}"
    )


def cut_short() -> CallError:
    return CallError(Failure.UNKNOWN, "Kagi's reply was cut off before its end. Try again.")


def oversized(limit: str) -> CallError:
    return refuse(
        f"Kagi's reply was too large (over {limit}) and was dropped. "
        "Try another query or page; if all fail so, update trio-bridge."
    )


def page_for_summary() -> CallError:
    return refuse(
        "Kagi sent a web page instead of a summary, which usually means that the session token "
        f"has expired. {HOW_TO_SET}"
    )


def no_summary(reason: str) -> CallError:
    return refuse(
        f'Kagi could not summarize the page: "{reason or "no reason given"}". Check that the '
        "address opens without signing in, or try another source."
    )


def wrong_key(*, summarizing: bool) -> CallError:
    hint = " If searches work, this key is not one that the summarizer takes." * summarizing
    return _blocked(f"Kagi did not accept the API key.{hint} {HOW_TO_SET_KEY}")


def key_not_allowed(said: str) -> CallError:
    return _blocked(
        f'Kagi does not allow the API key this request: "{said}". Check the IP addresses and '
        "products that the key is limited to, at https://kagi.com/api."
    )


def no_credit() -> CallError:
    return _blocked("The Kagi API account has too little credit. Add some at https://kagi.com/api.")


def api_limit(retry_after: str) -> CallError:
    return _blocked(
        "HTTP 429: Too Many Requests. Either the API's rate limit was reached or your spending "
        f"limit is used up. Wait {_pause(retry_after)}; if it lasts, see https://kagi.com/api."
    )


def api_refusal(status: int, said: str) -> CallError:
    return refuse(
        f'Kagi\'s API did not serve the request (HTTP {status}): "{said or "no reason given"}". '
        "Change the request; if all fail so, update trio-bridge."
    )


def unknown_api_reply() -> CallError:
    return refuse("Kagi's API gave a reply of no known form. Try again, then update trio-bridge.")


def _pause(retry_after: str) -> str:
    return f"{retry_after} s" if retry_after.isdecimal() and len(retry_after) < 7 else "a minute"
