import inspect
from collections.abc import Callable
from contextlib import contextmanager

import pytest
from attrs import frozen

from trio_bridge.testing.chaos import planning

BUGS = {}


@frozen
class Bug:
    plant: Callable
    invariant: str
    words: str
    plan: Callable

    @contextmanager
    def planted(self):
        with pytest.MonkeyPatch.context() as monkeypatch:
            self.plant(monkeypatch.setattr)
            yield

    def shows_in(self, history):
        found = history.violations
        return any(
            each.invariant == self.invariant and self.words in each.message for each in found
        )


def caught_by(invariant, words, plan=planning.plan):
    def register(plant):
        BUGS[plant.__name__] = Bug(plant, invariant, words, plan)
        return plant

    return register


def rewrite(patch, function, old, new):
    """Change a function's source in one place, for all who have imported it."""
    function = inspect.unwrap(function)
    source = inspect.getsource(function)
    assert source.count(old) == 1, f"{function.__qualname__} has changed: plant this bug anew"
    # The `if` lets a method keep its indentation.
    block = "if True:\n" * source[0].isspace() + source.replace(old, new)
    constants = compile(block, function.__code__.co_filename, "exec").co_consts
    [code] = (each for each in constants if getattr(each, "co_name", "") == function.__name__)
    patch(function, "__code__", code)
