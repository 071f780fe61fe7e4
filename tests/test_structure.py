"""The rules of docs/architecture.md that a program can check. Every import counts, wherever it stands."""

import ast
import graphlib
import re
import sys

import pytest
from helpers import ROOT

LAYERS = [
    "runtime",
    "config",
    "robot",
    "models",
    "worlds",
    "tasks",
    "control",
    "physics",
    "learning",
    "baseline",
    "navigation",
    "evaluation",
    "recipes",
    "formats",
    "report",
    "deploy",
    "envs bench",
    "jobs",
    "api sweep",
    "cli",
    "train drive fit export ros",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
ON_THE_ROBOT = {"numpy", "scipy", "onnxruntime", "PIL", "rosbags", "lz4", "backports", "tqdm", "rclpy", "tf2_ros"}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


PATHS = {name_of(path): path for path in (ROOT / "robolearn").rglob("*.py") if path.parent.name != "package"}
TREES = {name: ast.parse(path.read_text()) for name, path in PATHS.items()}


def imports_of(module):
    """The full name of every module that it imports."""
    package = PATHS[module].parent.relative_to(ROOT).parts
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            source = ".".join([*base, *filter(None, [node.module])])
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in PATHS else source


IMPORTS = {module: set(imports_of(module)) for module in PATHS}
OWN_IMPORTS = {module: imports & PATHS.keys() for module, imports in IMPORTS.items()}


def layer_of(module):
    return module.split(".")[1]


def test_imports_are_found_inside_functions_and_conditions_too():
    assert "robolearn.runtime.navigator" in OWN_IMPORTS["robolearn.runtime.pilot"]
    assert "scipy.optimize" in IMPORTS["robolearn.baseline.adaptation"]


def test_there_is_no_import_circle():
    assert len(list(graphlib.TopologicalSorter(OWN_IMPORTS).static_order())) == len(PATHS)


def test_imports_point_down_the_layers():
    """The package's own `__init__` names what users import, and a `__main__` is a command."""
    inner = [module for module in PATHS if module != "robolearn" and not module.endswith("__main__")]
    upward = [
        (module, imported)
        for module in inner
        for imported in OWN_IMPORTS[module] - {"robolearn"}
        if LEVEL[layer_of(imported)] > LEVEL[layer_of(module)]
    ]
    assert upward == []


def test_neither_the_learner_nor_the_jobs_name_navigate():
    knowing = {layer_of(module) for module, imports in IMPORTS.items() if "robolearn.navigation.task" in imports}
    assert knowing == {"navigation", "evaluation", "recipes", "report", "deploy", "bench"}


def test_the_runtime_imports_only_itself_and_what_a_robot_has():
    for module in (module for module in PATHS if module.startswith("robolearn.runtime")):
        assert not re.search(r"(from|import) robolearn\b", PATHS[module].read_text()), module
        libraries = {name.split(".")[0] for name in IMPORTS[module] - OWN_IMPORTS[module]}
        others = libraries - sys.stdlib_module_names - ON_THE_ROBOT
        assert all(name.endswith(("_msgs", "_interfaces")) for name in others), (module, others)


def test_no_line_packs_several_assignments():
    def is_packed(node):
        return len(node.targets) > 1 or (isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple))

    assignments = [
        (module, node) for module, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, ast.Assign)
    ]
    assert [f"{module}:{node.lineno}" for module, node in assignments if is_packed(node)] == []


@pytest.mark.parametrize(
    "pattern", [r"cast\(Any\b", r"\b(context|condition|memory|timer|flags|clock|motion|pose|velocity)\[-?\d"]
)
def test_no_type_is_cast_away_and_no_row_has_a_number_for_a_name(pattern):
    core = [path for module, path in PATHS.items() if not module.startswith("robolearn.bench.tasks")]
    assert [path for path in core if re.search(pattern, path.read_text())] == []
