"""Each public async function says what cancelling it leaves behind.

A module whose functions would all say the same says it once, in a sentence of its own docstring
that begins with "Cancelling".
"""

import ast
import re

from tests.support.project import ROOT


def public_async_functions(scope):
    for node in scope.body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield from public_async_functions(node)
        elif isinstance(node, ast.AsyncFunctionDef) and not node.name.startswith("_"):
            yield node


def silent_functions(source):
    module = ast.parse(source)
    if re.search(r"\bCancelling\b", ast.get_docstring(module) or ""):
        return []
    return [
        function.name
        for function in public_async_functions(module)
        if "cancel" not in (ast.get_docstring(function) or "").lower()
    ]


def test_each_public_async_function_or_its_module_speaks_of_cancellation():
    silent = {
        path.relative_to(ROOT).as_posix(): silent_functions(path.read_bytes())
        for path in ROOT.glob("trio_bridge/**/*.py")
    }
    assert silent
    assert {path: names for path, names in silent.items() if names} == {}


def test_a_module_that_only_mentions_cancellation_speaks_for_no_function():
    function = "\nasync def read(): ..."
    assert silent_functions('"""Reads. Cancelling leaves nothing behind."""' + function) == []
    assert silent_functions('"""Reads, until a signal cancels it."""' + function) == ["read"]
