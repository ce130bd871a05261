import contextlib
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kagi.synthetic import TOKEN
from trio_bridge.calls import CallError
from trio_bridge.kagi.token import MissingTokenError, Token, find_token, parse_token

FORMS = [
    "{}",
    "https://kagi.com/search?token={}",
    "https://kagi.com/search?token={}&q=%s",
    "https://kagi.com/search?q=%s&token={}",
    "https://kagi.com/search?other_token=x&token={}#top",
    "kagi.com/search?token={}",
    "https://kagi.com/?token={}",
    "{}&q=%s",
    "token={}",
    "kagi_session={}",
    'kagi_session="{}"',
    "export KAGI_SESSION_TOKEN='{}'",
]
WRAPPINGS = ["{}", "{}\n", "{}\r\n", ' "{}" \r\n', "'{}'", "“{}”", "<{}>", "\ufeff{}", "\n\t{}\n\n"]
tokens = st.from_regex(r"[A-Za-z0-9_-]{4,43}\.[A-Za-z0-9_-]{4,43}", fullmatch=True)


@pytest.mark.parametrize("form", FORMS)
@given(token=tokens, wrapping=st.sampled_from(WRAPPINGS))
def test_every_pasted_form_gives_the_token(form, token, wrapping):
    assert parse_token(wrapping.format(form.format(token))) == token


@given(st.lists(st.text() | st.sampled_from(["token=", "?", "&", "%0A", "%3B", "a"])).map("".join))
def test_whatever_is_accepted_is_safe_in_a_cookie(saved):
    with contextlib.suppress(ValueError):
        token = parse_token(saved)
        assert token
        assert all("!" <= character <= "~" and character not in '";,\\' for character in token)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_the_file_is_read_in_any_encoding(home, encoding):
    link = f"https://kagi.com/search?token={TOKEN}\r\n"
    (home / ".kagi_session_token").write_bytes(link.encode(encoding))
    assert find_token() == Token(TOKEN, "~/.kagi_session_token")


def test_the_variable_comes_first_unless_blank(home):
    (home / ".kagi_session_token").write_text("from.file")
    assert find_token({"KAGI_SESSION_TOKEN": TOKEN}) == Token(TOKEN, "KAGI_SESSION_TOKEN")
    assert find_token({"KAGI_SESSION_TOKEN": " \n"}).value == "from.file"


def test_with_none_the_error_says_where_to_get_one_and_where_to_put_it():
    with pytest.raises(MissingTokenError, match=r"user_details.*KAGI_SESSION_TOKEN.*~/\.kagi_s"):
        find_token()


@pytest.mark.parametrize(
    ("saved", "problem"),
    [
        ("\n", "is empty"),
        ("https://kagi.com/search?q=SECRET", "no token in it"),
        ("https://kagi.com/search?token=&q=SECRET", "no token in it"),
        ("kagi.com/settings/user_details", "no token in it"),
        ("SECRET SECRET", "a space"),
        ("kagi_session=SECRET;other=1", "a semicolon"),
        ("SECRET\nSECRET", "a second line"),
        ("SECRET\x1b", "a control character"),
        ("${SECRET}", "characters that no token has"),
        ("?token=SECRET%0D%0A", "characters that no token has"),
        pytest.param("SECRET" * 100_000, "too long", id="huge"),
    ],
)
def test_a_bad_token_is_explained_and_never_quoted(home, saved, problem):
    (home / ".kagi_session_token").write_text(saved)
    with pytest.raises(CallError, match=rf"~/\.kagi_session_token .*{problem}") as caught:
        find_token()
    assert "SECRET" not in str(caught.value)
    assert not isinstance(caught.value, MissingTokenError)


def test_a_folder_or_an_unreadable_file_is_explained(home, monkeypatch):
    def denied(*args):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(CallError, match="Permission denied"):
        patch.setattr("pathlib.Path.open", denied)
        find_token()
    (home / ".kagi_session_token").mkdir()
    with pytest.raises(CallError, match="is not a file"):
        find_token()


@pytest.mark.parametrize(
    "echo",
    [
        TOKEN,
        TOKEN.lower(),
        TOKEN.partition(".")[2],
        TOKEN.replace("_", r"\_"),
        TOKEN.replace(".", "%2E"),
        quote(TOKEN.replace(".", "%2E")),
        TOKEN.replace(".", "&#46;"),
    ],
)
def test_an_echo_is_hidden_however_it_is_spelt(echo):
    token = Token(TOKEN, "anywhere")
    assert token.hide(f"a {echo} b") == "a [hidden] b"
    assert TOKEN not in repr(token)
