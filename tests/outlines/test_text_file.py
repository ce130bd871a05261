import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.calls import CallError
from trio_bridge.outlines.text_file import MAX_FILE_BYTES, decode

WESTERN = "- Café “crème” – 5 €\r\n\t- Größe, ação, CAFÉ’s\r\n"
UNICODE = ["utf-8", "utf-16-le", "utf-16-be"]


def read(data, encoding=None):
    return decode(data, encoding)[0]


@given(
    text=st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"])),
    encoding=st.sampled_from([*UNICODE, "utf-32-le", "utf-32-be"]),
)
def test_any_text_with_a_byte_order_mark(text, encoding):
    assert read(f"\ufeff- {text}".encode(encoding)) == f"- {text}"


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "text",
    [
        WESTERN,
        "一腎臓\n一肝臓\n",
        "Почка\n",
        "Витамин К",
        "x >> 1",
        "હૃદય\n",
        "“上” “不”\n",
        "😀→∑ ≤ ≥",
    ],
)
def test_unicode_without_a_mark(text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", [WESTERN, "\x1b[1mé\x1b[m", "café", "- 5 €\n", "¿Qué?;¡Sí!\n", "Fuß“ é\n", "5 m³/s"]
)
def test_windows_1252(text):
    assert read(text.encode("cp1252")) == read(text.encode("cp1252") + b"\x1a") == text


@pytest.mark.parametrize(
    "text", ["a→b", "ID3 is a tree’s", "MZ twins é", '<meta charset="cp1252">é', "\x1b[1ma", ""]
)
def test_utf_8_that_looks_like_something_else(text):
    assert read(text.encode()) == text


@given(st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"])))
def test_valid_utf_8_is_never_taken_for_anything_else(text):
    assert read(f"- {text}".encode()) == f"- {text}"


@pytest.mark.parametrize(
    ("text", "encoding"), [("почка", "windows-1251"), ("Łódź", "cp1250"), ("腎臓", "Shift-JIS")]
)
def test_a_named_encoding(text, encoding):
    assert read(text.encode(encoding), encoding) == text


@pytest.mark.parametrize("encoding", ["klingon", "hex", "utf-8\0", "ascii"])
def test_a_wrong_name(encoding):
    with pytest.raises(CallError, match="--encoding"):
        read("é".encode(), encoding)


@given(st.binary())
def test_any_bytes_are_text_or_refused(data):
    try:
        assert "\0" not in read(data)
    except CallError as error:
        assert "UTF-8" in error.message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("é\n".encode() + "é\n".encode("cp1252"), "Line 2 is not valid UTF-8"),
        ("a\r\nпочка".encode("cp1251"), "Line 2 is neither"),
        ("a\nsłowo".encode("cp1250"), "Line 2 is neither"),
        ("a\rb\r肾脏疾病".encode("gbk"), "Line 3 is n"),
        ("a\nb".encode("utf-16")[:-1], "Line 2 is not valid UTF-16"),
        (random.Random(0).randbytes(5000), "not plain text"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not plain text"),
        (b"{\\rtf1 a}", "not plain text"),
        (b"- one two\n- three\0\n- four five\n", "Line 2 holds the control character U.0000"),
        ("- é à\n- b\n- c\0\n- d e\n".encode("cp1252"), "not plain text"),
        (b"a,b\nc,d\a\n", "Line 2 holds the control character U.0007.* Remove it"),
        (b"\xef\xbb\xbfa\ncaf\xe9 noir", "Line 2 is not valid UTF-8"),
        ("x1".encode("utf-16-le"), "--encoding"),
        (b"a" * (MAX_FILE_BYTES + 1), "in parts"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read(data, message):
    with pytest.raises(CallError, match=message):
        read(data)
