"""Each public async function says in its docstring what cancelling it leaves behind."""

import ast

from tests.support.project import ROOT


def public_async_functions(scope):
    for node in scope.body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield from public_async_functions(node)
        elif isinstance(node, ast.AsyncFunctionDef) and not node.name.startswith("_"):
            yield node


def test_each_public_async_function_speaks_of_cancellation():
    docstrings = {
        f"{path.relative_to(ROOT)}:{function.lineno} {function.name}": ast.get_docstring(function)
        for path in ROOT.glob("trio_bridge/**/*.py")
        for function in public_async_functions(ast.parse(path.read_bytes()))
    }
    assert docstrings
    assert [
        where for where, text in docstrings.items() if "cancel" not in (text or "").lower()
    ] == []
