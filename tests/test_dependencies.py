import ast
import subprocess
import sys

from tests.support.project import ROOT, requirements

OURS = {"trio_bridge", "tests", "benchmarks"}
OTHER_NAMES = {"markdown_it": "markdown-it-py"}


def imported_in(*folders):
    """Most of our dependencies are imported by their own names, with `_` for `-`."""
    modules = set()
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - OURS
    return {OTHER_NAMES.get(package) or package.replace("_", "-") for package in packages}


def test_the_package_declares_exactly_what_it_imports():
    # Only pytest itself loads the module that imports pytest.
    imported = imported_in("trio_bridge") - {"pytest"}
    assert imported == {each.name for each in requirements()} - {"cryptography"}  # Only capped.


def test_the_dev_extra_has_all_that_the_tests_import():
    declared = {each.name for each in requirements("test", "dev")}
    assert imported_in("tests", "benchmarks", "docs") <= declared


def test_the_script_that_installs_them_needs_none():
    assert imported_in("scripts") == set()


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names_in(source):
    """Private names that are imported from another package, or that the module never defines."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {"_exit"}  # The standard library documents `os._exit`.
    own |= {
        n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "self"
    }
    for node in nodes:
        match node:
            case ast.Import(names):
                paths = [alias.name for alias in names]
            case ast.ImportFrom(module, names):
                paths = [f"{module}.{alias.name}" for alias in names]
            case ast.Attribute(attr=name) if name not in own:
                paths = [name]
            case _:
                continue
        for path in paths:
            if not path.startswith("trio_bridge.") and any(map(is_private, path.split("."))):
                yield path


def test_only_the_seeding_of_trios_scheduler_uses_a_private_name():
    """It has no public way. The tests that a seed gives one trace fail if trio changes."""
    used = {
        file.relative_to(ROOT).as_posix(): set(private_names_in(file.read_bytes()))
        for file in (ROOT / "trio_bridge").rglob("*.py")
    }
    # The harness reads the tables of our own link.
    link = "".join(f.read_text(encoding="utf-8") for f in ROOT.glob("trio_bridge/link/**/*.py"))
    assert all(f"self.{name}" in link for name in used.pop("trio_bridge/testing/link_tables.py"))
    assert {path for path in used if used[path]} == {"trio_bridge/testing/chaos/seeding.py"}


def test_hypercorns_undocumented_modules_have_one_user_and_a_capped_version():
    sources = (ROOT / "trio_bridge").rglob("*.py")
    assert [file.name for file in sources if b"from hypercorn" in file.read_bytes()] == [
        "connections.py"
    ]
    [hypercorn] = [each for each in requirements() if each.name == "hypercorn"]
    assert "0.19" not in hypercorn.specifier


WHICH_MODELS_ARE_DEFERRED = """
import importlib, pkgutil, pydantic, trio_bridge
from trio_bridge.cli import serving

with serving._models_built_on_first_use():
    import mcp_types
for module in pkgutil.walk_packages(trio_bridge.__path__, "trio_bridge."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

class Theirs(pydantic.BaseModel):
    size: int

print([model.model_config.get("defer_build") for model in (mcp_types.Tool, Theirs)])
"""


def test_pydantic_is_left_as_it_was_for_any_model_but_the_sdks():
    command = [sys.executable, "-c", WHICH_MODELS_ARE_DEFERRED]
    assert subprocess.check_output(command, text=True).strip() == "[True, None]"
