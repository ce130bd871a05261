"""Bounds the memory that JSON from outside takes once parsed, which its length alone does not.

An empty object is two bytes as text, and over sixty in Python.
"""

import re
from itertools import islice

# Several times what the longest lists that a call may hold come to.
MAX_JSON_PARTS = 250_000

TOO_MANY_PARTS = (
    f"The request has more than {MAX_JSON_PARTS:,} strings, lists, objects and commas, and nothing "
    "was done. Split the work into several calls."
)

# The closing quote is optional, or a string that lacks one would be scanned again and again.
_PART = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{,]', re.DOTALL)


def has_too_many_parts(text: bytes | bytearray) -> bool:
    return len(text) > MAX_JSON_PARTS and any(islice(_PART.finditer(text), MAX_JSON_PARTS, None))
