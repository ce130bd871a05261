"""The page's JavaScript. `make test-node` names this file, so that `make test` needs no node."""

import subprocess

from tests.cancellation.page import examples


def test_the_example_prints_what_the_page_says():
    [(code, output)] = examples("js")
    command = ["node", "--input-type=module"]
    assert subprocess.check_output(command, input=code, text=True) == output
