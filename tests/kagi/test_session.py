"""What both tools share: failures on the wire, redirects, and where the token may go."""

import gzip
import socket

import pytest

from tests.kagi.stand_in import echo, open_stand_in, replying
from tests.kagi.synthetic import CAPTCHA, SIGN_IN, TOKEN, page, result
from trio_bridge.calls import CallError
from trio_bridge.kagi.origin import base_url
from trio_bridge.kagi.session import MAX_REDIRECTS
from trio_bridge.kagi.stream import MAX_STREAM_BYTES


def redirect(location):
    return replying(status=302, location=location, set_cookie=f"kagi_session={TOKEN}")


async def endless(exchange):
    await exchange.start()
    while True:
        await exchange.stream.send_all(b" " * 2**20)


BOMB = gzip.compress(b" " * (MAX_STREAM_BYTES + 1), 1)
FAILURES = {
    "captcha": (replying(CAPTCHA), "token has expired or Kagi suspects automated use"),
    "captcha redirect": (redirect(f"/turnstile?r={TOKEN}"), "captcha"),
    "sign-in page": (replying(SIGN_IN), "asked to sign in"),
    "sign-in redirect": (redirect("/signin"), "asked to sign in"),
    "welcome redirect": (redirect("/welcome"), "asked to sign in"),
    "account redirect": (redirect("http://127.0.0.1:0/loginname"), "asked to sign in"),
    "401": (replying(TOKEN, 401), "Invalid or expired session token. Copy"),
    "403": (replying(TOKEN, 403), "Invalid or expired session token. Copy"),
    "challenge": (replying("<html>Just a moment</html>", 403), "A challenge page or a proxy"),
    "marked challenge": (replying("", 403, cf_mitigated="challenge"), "A challenge page"),
    "rate limit": (replying(status=429, retry_after=30), "rate limit was reached. Wait 30 s"),
    "odd rate limit": (replying(status=429, retry_after=TOKEN), "Wait a minute"),
    "503": (replying(status=503, reason=TOKEN), "HTTP 503: Service Unavailable"),
    "599": (replying(status=599), "HTTP 599: Unknown Status"),
    "bang within Kagi": (redirect("/images?q=a"), "its /images page"),
    "bad redirect": (redirect(f"http://127.0.0.1:{TOKEN}/"), "no valid address"),
    "redirect loop": (redirect(f"/again?token={TOKEN}"), f"more than {MAX_REDIRECTS} times"),
    "cut": (replying(page(result("A")), content_length=9999), "cut off"),
    "bad gzip": (replying(TOKEN, content_encoding="gzip"), "cut off"),
    "not HTTP": (lambda exchange: exchange.stream.send_all(f"{TOKEN}\n\n".encode()), "cut off"),
    "endless": (endless, "too large"),
    "compressed": (replying(BOMB, content_encoding="gzip"), "too large"),
}


@pytest.mark.parametrize("name", FAILURES)
async def test_each_failure_has_its_own_error_in_both_tools(site, caller, name):
    site.answer, message = FAILURES[name]
    assert message in await caller.failure(caller.search, "a")
    assert message in await caller.failure(caller.summarize)


@pytest.mark.parametrize(
    ("status", "failure", "step"),
    [(502, "unknown", "Try again in a minute"), (402, "refused", "the plan is not used up")],
)
async def test_a_call_that_fails_on_a_bare_status_gives_a_next_step(
    site, caller, status, failure, step
):
    site.answer = replying(status=status)
    with pytest.raises(CallError, match=f"^{failure}: .*{step}"):
        await caller.search("a", "b")
    with pytest.raises(CallError, match=f"^{failure}: .*{step}"):
        await caller.summarize()


@pytest.mark.parametrize("location", ["/images", "http://127.0.0.1:0/"])
async def test_only_a_search_blames_a_bang_for_a_redirect(site, caller, location):
    site.answer = redirect(location)
    assert "Leave the bang out" in await caller.failure(caller.search, "a")
    message = await caller.failure(caller.summarize)
    assert "Check that Kagi works in a browser" in message
    assert "bang" not in message


async def test_a_changed_layout_is_an_error(site, caller):
    site.answer = replying(page("<article>A result in a new form</article>"))
    assert "layout may have changed" in await caller.failure(caller.search, "a")


async def test_a_bang_is_not_followed_to_another_origin(site, caller):
    async with open_stand_in() as elsewhere:
        for origin in [elsewhere.url, site.url.replace("http:", "https:")]:
            site.answer = redirect(f"{origin}/wiki?token={TOKEN}")
            message = await caller.failure(caller.search, "!w trio")
            assert "another site (127.0.0.1), as it does for a bang" in message
    assert elsewhere.requests == []
    assert len(site.requests) == 2


async def test_a_redirect_within_kagi_is_followed_and_no_log_holds_token_or_query(
    site, caller, caplog
):
    async def answer(exchange):
        moved = redirect(f"/moved?q=private&token={TOKEN}")
        await (echo if exchange.path == "/moved" else moved)(exchange)

    site.answer = answer
    assert "1: About private" in await caller.search("private")
    assert site.requests[1].headers["cookie"] == f"kagi_session={TOKEN}"
    assert "receive_response_headers.complete" in caplog.text
    assert TOKEN not in caplog.text
    assert "private" not in caplog.text


async def test_a_compressed_page_is_read(site, caller):
    site.answer = replying(gzip.compress(page(result("Zip")).encode()), content_encoding="gzip")
    assert "1: Zip" in await caller.search("a")


async def test_the_token_is_read_at_each_call(site, caller, home, monkeypatch):
    monkeypatch.delenv("KAGI_SESSION_TOKEN")
    assert "No Kagi session token" in await caller.failure(caller.search, "a")
    for token in ["first.token", "second.token"]:
        (home / ".kagi_session_token").write_text(token)
        await caller.search("a")
        assert site.requests[-1].headers["cookie"] == f"kagi_session={token}"


async def test_an_unreachable_kagi_is_explained(caller, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KAGI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "could not be reached" in await caller.failure(caller.search, "a")


async def test_a_proxy_is_asked_for_a_tunnel_and_never_used_for_loopback(site, caller, monkeypatch):
    async with open_stand_in() as proxy:
        proxy.answer = replying(status=502)
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        await caller.search("a")
        assert proxy.requests == []
        # Let the stand-in count as remote.
        monkeypatch.setattr("trio_bridge.kagi.origin.is_loopback", lambda host: False)
        monkeypatch.setenv("KAGI_BASE_URL", site.url.replace("http:", "https:"))
        assert "could not be reached" in await caller.failure(caller.search, "a")
        [tunnel] = proxy.requests
        assert tunnel.target == site.url.removeprefix("http://")
        assert "cookie" not in tunnel.headers
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("http:", "socks5:"))
        assert "HTTP proxy only" in await caller.failure(caller.search, "a")


@pytest.mark.parametrize(
    "url", ["https://a.example", "http://localhost:1", "http://127.0.0.2", "http://[::1]:1/kagi"]
)
def test_https_and_loopback_are_taken(url):
    assert base_url({"KAGI_BASE_URL": url}) == url
    assert base_url({"KAGI_BASE_URL": " "}) == "https://kagi.com"


@pytest.mark.parametrize(
    "url",
    [
        "http://a.example",
        "http://127.0.0.1.example",
        "http://localhost@a.example",
        "ftp://127.0.0.1",
        "a.example",
        "https://",
        "https://a.example:port",
        "https://a.example:99999",
        f"https://a.example/search?token={TOKEN}",
    ],
)
def test_any_other_base_url_is_refused(url):
    with pytest.raises(CallError, match="KAGI_BASE_URL must be") as caught:
        base_url({"KAGI_BASE_URL": url})
    assert TOKEN not in str(caught.value)
