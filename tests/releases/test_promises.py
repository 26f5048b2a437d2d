"""What a release saved still opens with the same results, and what its docs name still works."""

import json
from operator import attrgetter
from pathlib import Path

import pytest

import rulekit as rk
from tests.releases import record

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/results.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8")).items()


def test_saved_files_give_the_same_results(release):
    for name, expected in recorded(release, "results"):
        model = rk.load(release / f"{name}.json")
        assert record.results(model, record.data_for(name)) == expected, name


def test_saved_files_lose_nothing_when_saved_again(release, tmp_path):
    for name, expected in recorded(release, "results"):
        rk.load(release / f"{name}.json").save(tmp_path / "again.json")
        assert record.results(rk.load(tmp_path / "again.json"), record.data_for(name)) == expected


def test_names_and_arguments_remain(release):
    for name, old in recorded(release, "signatures"):
        thing = attrgetter(name)(rk)
        new = record.parameters(thing) if old else []
        positional = [parameter for parameter in old if parameter[0] != "*"]
        assert new[: len(positional)] == positional, name
        assert {p.lstrip("*") for p in old} <= {p.lstrip("*") for p in new}, name


@pytest.mark.parametrize("kind", ["options", "columns"])
def test_options_and_columns_remain(release, kind):
    now = getattr(record, kind)()
    for name, old in recorded(release, kind):
        assert set(old) <= set(now[name]), name
