"""Where Kagi is: the one origin that may see the token."""

import ipaddress
from collections.abc import Mapping

import httpx2

from trio_bridge.calls import refuse

VARIABLE = "KAGI_BASE_URL"
DEFAULT = "https://kagi.com"


def base_url(environ: Mapping[str, str]) -> httpx2.URL:
    try:
        url = httpx2.URL(environ.get(VARIABLE, "").strip() or DEFAULT)
        if _is_safe(url):
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    # The value is not quoted: a Session Link may have been put here by mistake.
    raise refuse(
        f"{VARIABLE} must be an https:// address, or an http:// one on loopback, with no user "
        f"name or query. Correct it, or unset it to use {DEFAULT}."
    )


def _is_safe(url: httpx2.URL) -> bool:
    if not url.host or url.userinfo or url.query or not 0 <= (url.port or 0) < 2**16:
        return False
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def same_origin(one: httpx2.URL, other: httpx2.URL) -> bool:
    return (one.scheme, one.raw_host, one.port) == (other.scheme, other.raw_host, other.port)
