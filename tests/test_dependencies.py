import ast
import sys

from tests.support.project import ROOT, requirements

OURS = {"trio_bridge", "tests", "benchmarks"}


def imported_in(*folders):
    """Each of our dependencies is imported by its own name, with `_` for `-`."""
    modules = set()
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - OURS
    return {package.replace("_", "-") for package in packages}


def test_the_package_declares_exactly_what_it_imports():
    # Only pytest itself loads the module that imports pytest.
    assert imported_in("trio_bridge") - {"pytest"} == {each.name for each in requirements()}


def test_the_dev_extra_has_all_that_the_tests_import():
    declared = {each.name for each in requirements("test", "dev")}
    assert imported_in("tests", "benchmarks", "docs") <= declared


def test_the_script_that_installs_them_needs_none():
    assert imported_in("scripts") == set()
