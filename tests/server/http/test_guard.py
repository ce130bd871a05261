import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.server.http.guard import Guard, Refusal

# An address for documentation. Nothing here opens a socket.
DIALLED = "192.0.2.7"
GUARD = Guard(names=frozenset({"notes.example"}), token="s3cret")


def status_of(check, *arguments, **headers):
    pairs = [
        (name.encode(), value.encode("latin-1"))
        for name, values in headers.items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    try:
        check(pairs, *arguments)
    except Refusal as refusal:
        return refusal.status
    return 200


OURS = [
    *("localhost", "localhost:3001", "LOCALHOST.:80", "127.0.0.1", "127.0.0.2:9", "[::1]"),
    *("[::1]:3001", "[0:0:0:0:0:0:0:1]:1", DIALLED, f"{DIALLED}:3001", "Notes.Example:443"),
]
FOREIGN = [
    *("", "other.example", "localhost.other.example", "127.0.0.1.other.example", "192.0.2.8"),
    *("localhost@other.example", "other.example@localhost", "localhost:3001.other.example"),
    *("localhost/x", "localhost\n", "x.notes.example", "::1", "[::2]", "0.0.0.0", "l\xf6calhost"),
]


@pytest.mark.parametrize("name", OURS)
def test_our_own_names_pass(name):
    assert status_of(GUARD.check_sender, DIALLED, host=name) == 200
    assert status_of(GUARD.check_sender, DIALLED, host=name, origin=f"http://{name}") == 200


@pytest.mark.parametrize("name", FOREIGN)
def test_other_names_do_not(name):
    assert status_of(GUARD.check_sender, DIALLED, host=name) == 421
    assert status_of(GUARD.check_sender, DIALLED, host="localhost", origin=f"http://{name}") == 403


@pytest.mark.parametrize(
    "origin", ["null", "", "localhost", "file://localhost", ["http://localhost", "null"]]
)
def test_an_origin_must_be_a_web_origin_of_ours(origin):
    assert status_of(GUARD.check_sender, DIALLED, host="localhost", origin=origin) == 403


@pytest.mark.parametrize("hosts", [[], ["localhost", "other.example"]])
def test_there_must_be_one_host(hosts):
    assert status_of(GUARD.check_sender, DIALLED, host=hosts) == 421


@pytest.mark.parametrize(
    ("given_", "status"),
    [
        ("Bearer s3cret", 200),
        ("bearer  s3cret", 200),
        ([], 401),
        ("Bearer", 401),
        ("Bearer s3cre", 401),
        ("Bearer S3CRET", 401),
        ("Bearer s3cr\xe9t", 401),
        ("Basic s3cret", 401),
        ("s3cret", 401),
        (["Bearer s3cret", "Bearer other"], 401),
    ],
)
def test_the_token(given_, status):
    assert status_of(GUARD.check_token, authorization=given_) == status
    assert status_of(Guard().check_token, authorization=given_) == 200


def test_the_token_is_not_in_a_repr():
    assert "s3cret" not in repr(GUARD)


@given(st.text(st.characters(codec="latin-1")), st.sampled_from(OURS))
def test_nothing_before_a_foreign_domain_makes_it_ours(text, ours):
    for name in (f"{ours}{text}.other.example", f"{text}{ours}.other.example:3001"):
        assert status_of(GUARD.check_sender, DIALLED, host=name) == 421
        assert status_of(GUARD.check_sender, DIALLED, host=ours, origin=f"https://{name}") == 403
    assert status_of(GUARD.check_token, authorization=f"Bearer {text}x") == 401
