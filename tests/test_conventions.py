"""What holds for the whole package: public names are documented, and a name means one thing."""

import ast
import inspect
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import rulekit as rk

DATA = {"data", "table", "frame", "baskets", "carts", "X", "y", "weights", "sample_weight"}


def public_callables():
    for name in rk.__all__:
        thing = getattr(rk, name)
        if not inspect.isclass(thing):
            yield pytest.param(thing, id=name)
        elif not issubclass(thing, Exception):
            # The other classes are results, which users do not construct.
            if hasattr(thing, "fit") or name == "Tradeoff":
                yield pytest.param(thing, id=name)
            for member, method in inspect.getmembers(thing, inspect.isroutine):
                is_own = (getattr(method, "__module__", None) or "").startswith("rulekit")
                if is_own and not member.startswith("_"):
                    yield pytest.param(method, id=f"{name}.{member}")


def parameters_of(thing):
    return [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]


@pytest.mark.parametrize("thing", list(public_callables()))
def test_each_parameter_is_documented_and_data_has_a_type(thing):
    text = inspect.getdoc(thing)
    assert text and not re.search(r"(?m)^ *\{\w+\}$", text)
    section = re.search(r"(?ms)^Parameters\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", text)
    heads = re.findall(r"(?m)^([*\w][*\w, ]*)(?::.*)?\n +\S", section[1] if section else "")
    documented = {name.strip(" *") for head in heads for name in head.split(",")}
    assert documented == {p.name for p in parameters_of(thing)}
    for parameter in parameters_of(thing):
        if parameter.name in DATA:
            assert str(parameter.annotation) not in ("Any", "typing.Any", str(parameter.empty))


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in Path(rk.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_no_file_and_its_package_import_each_other():
    """The linter's contract compares siblings, so it would miss a circle through an __init__."""
    graph = pytest.importorskip("grimp").build_graph("rulekit", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
