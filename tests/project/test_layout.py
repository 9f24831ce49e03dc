"""Imports point one way, and light things stay light."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import kgon

PACKAGE = Path(kgon.__file__).parent
LAYERS = [
    "errors arrays text",
    "atomic compile",
    "geometry",
    "inputs",
    "regions",
    "dynamic",
    "solvers",
    "families",
    "theory",
    "sampling",
    "model",
    "plot",
    "io",
    "learn",
    "cli __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_modules(source):
    """The modules of kgon that a source imports anywhere, inside functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (start + alias.name for alias in node.names):
                if name.split(".")[0] == "kgon" and name != "kgon.__version__":
                    yield name if name in MODULES else name.rpartition(".")[0]


@pytest.fixture(scope="module")
def imports():
    graph = {name: set(imported_modules(path.read_text("utf-8"))) for name, path in MODULES.items()}
    # `Region.plot` hands over to `plot`, the one call that points up.
    graph["kgon.regions.base"] -= {name for name in MODULES if name.startswith("kgon.plot")}
    return graph


def layer(module):
    return module.partition(".")[2].split(".")[0]


def test_every_way_of_importing_is_seen():
    source = (
        "import kgon.io\ndef f():\n    from kgon import plot, Box\n    from kgon.cli.app import run"
    )
    assert list(imported_modules(source)) == ["kgon.io", "kgon.plot", "kgon", "kgon.cli.app"]


def test_imports_point_down(imports):
    height = HEIGHT | {"": HEIGHT["cli"]}
    assert not [
        (module, other)
        for module, others in imports.items()
        for other in others
        if height[layer(other)] > height[layer(module)]
    ]


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)


def test_no_two_classes_share_a_name():
    sources = "".join(path.read_text("utf-8") for path in MODULES.values())
    names = Counter(re.findall(r"(?m)^class (\w+)", sources))
    assert names["Budget"] == 1
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import kgon.io.load_many, kgon.io.export.predictions", "lxml numba matplotlib"),
        ("import kgon", "numpy numba sklearn"),
        ("import kgon; kgon.Polygons(4)", "numba sklearn"),
    ],
)
def test_importing_loads_nothing_heavy(statement, absent):
    script = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(absent.split()) & set(loaded)


def test_the_tests_mirror_the_source_and_need_no_benchmark():
    tests = Path(__file__).parents[1]
    for path in tests.rglob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) benchmarks", path.read_text("utf-8")), path
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert {folder for folder in folders if not (PACKAGE / folder).is_dir()} == {Path("project")}
    assert all((tests / folder / "__init__.py").exists() for folder in folders)
