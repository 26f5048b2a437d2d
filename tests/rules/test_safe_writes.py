from dataclasses import replace

import pytest

import rulekit as rk
from rulekit.core.files import atomic_write
from tests.rules.naive import rule_set


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_write_follows_links_and_keeps_permissions(tmp_path):
    path, link = tmp_path / "out.txt", tmp_path / "link.txt"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink() and path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_impossible_path_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    for path, message in ((tmp_path, "is a folder"), (tmp_path / "file" / "x", "Cannot write")):
        with pytest.raises(rk.RulekitError, match=message), atomic_write(path):
            pass


def test_no_write_replaces_an_input(tmp_path):
    path, link = tmp_path / "data.csv", tmp_path / "link.csv"
    path.write_text("a,b\na\n")
    link.symlink_to(path)
    rules, baskets = rule_set([(["a"], ["b"])]), rk.read_baskets(path)
    attempts = [
        lambda: rules.write(link, path),
        lambda: replace(rules, origin=str(path))[:1].rank().write(path),
        lambda: rules.union(replace(rules, origin=str(path))).write(path),
        lambda: rules.evaluate(baskets).evaluate([["a"]]).write(path),
        lambda: rules.save(path),
    ]
    for attempt in attempts:
        with pytest.raises(rk.RulekitError, match="input file"):
            attempt()
    assert path.read_text() == "a,b\na\n"


def test_saved_rules_may_be_saved_over(tmp_path):
    path = tmp_path / "model.rules"
    rule_set([(["a"], ["b"]), (["b"], ["a"])]).save(path)
    rk.load(path)[:1].save(path)
    assert len(rk.load(path)) == 1


def test_mined_rules_never_replace_the_file_they_came_from(tmp_path):
    path = tmp_path / "baskets.csv"
    path.write_text("jam,tea\ntea,egg\ntea\n")
    baskets = rk.read_baskets(path)
    for rules in (
        rk.association_rules(baskets, min_count=1),
        rk.frequent_itemsets(baskets, min_count=1).rules(),
        rk.analyze(baskets).shortlist,
    ):
        with pytest.raises(rk.RulekitError, match="input file"):
            rules.write(path)
    assert path.read_text() == "jam,tea\ntea,egg\ntea\n"
