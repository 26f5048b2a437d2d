"""The same baskets as shops and programs keep them, from a file and from a frame alike."""

import io
import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from rulekit.core.notices import collect_notices
from rulekit.table.vocabulary import Conditions

BASKETS = [
    ["tea", "jam"],
    ["bun"],
    ["tea", "jam", "bun"],
    ["egg"],
    ["tea", "jam"],
    ["egg", "bun"],
] * 5
RIGHT = list(map(sorted, BASKETS))
PADDED = pd.DataFrame(map(pd.Series, BASKETS))
NUMBERED = PADDED.set_axis(["Item 1", "Item 2", "Item 3"], axis=1)
LINES = pd.DataFrame(
    [
        (101 + at, item, 1 + (at + len(basket)) % 12)
        for at, basket in enumerate(BASKETS)
        for item in basket
    ],
    columns=["order", "product", "n"],
)
PIVOT = LINES.pivot(index="order", columns="product", values="n")
FLAGS = PIVOT.notna()


def lines(spell, top=""):
    return top + "".join(f"{spell(at, basket)}\n" for at, basket in enumerate(BASKETS))


def plain(at, basket):
    return ",".join(basket)


def listing(cells, **columns):
    return pd.DataFrame({**columns, "items": list(map(cells, BASKETS))})


FRAMES = {
    "padded": PADDED,
    "padded, with places named": NUMBERED,
    "padded, as R names places": PADDED.set_axis(["V1", "V2", "V3"], axis=1),
    "padded with nan": PADDED.fillna("nan"),
    "padded with None": NUMBERED.fillna("None"),
    "padded with 0": PADDED.astype(object).fillna(0),
    "padded with a word": NUMBERED.fillna("empty"),
    "counts first": NUMBERED.set_axis(pd.Index(map(len, BASKETS), name="Item(s)")).reset_index(),
    "IDs first": NUMBERED.rename_axis("Transaction Number").reset_index(),
    "codes first": NUMBERED.set_axis(
        pd.Index(PIVOT.index.map("T{}".format), name="Bon")
    ).reset_index(),
    "a date and an ID first": pd.concat(
        [pd.DataFrame({"day": "2024-03-01", "receipt": PIVOT.index}), NUMBERED], axis=1
    ),
    "lists": listing(list, order=PIVOT.index),
    "sets": listing(frozenset),
    "arrays": listing(np.array, order=PIVOT.index),
    "lists as text": listing(str, order=PIVOT.index),
    "NumPy's lists as text": listing(lambda b: str(list(np.array(b))), order=PIVOT.index),
    "pandas' arrays as text": listing(lambda b: str(pd.array(b)), order=PIVOT.index),
    "quantities by item": listing(lambda b: str(dict.fromkeys(b, 2)), order=PIVOT.index),
    "a line in a cell for each": listing("\n".join, order=PIVOT.index),
    "JSON": listing(json.dumps, customer=[1, 2, 3] * 10, town="Ayr"),
    "commas": listing(",".join, TID=PIVOT.index),
    "commas alone": listing(", ".join),
    "bars": listing("|".join, order=PIVOT.index),
    "braces": listing(lambda basket: "{" + ",".join(basket) + "}"),
    "pivot with blanks": PIVOT,
    "pivot with zeros": PIVOT.fillna(0).astype(int),
    "pivot with its index": PIVOT.fillna(0).reset_index(),
    "pivot with totals": LINES.pivot_table(
        "n", "order", "product", "sum", margins=True
    ).reset_index(),
    "one-hot with its index": FLAGS.astype(int).reset_index(),
    "true and false with the index": FLAGS.reset_index(),
    "ones and blanks": FLAGS.astype(int).where(FLAGS),
    "items under their own names": FLAGS.apply(lambda held: held.map({True: held.name})),
    "crosses": FLAGS.map({True: "x", False: None}.get),
}
TEXTS = {
    "plain": lines(plain),
    "quoted whole": lines(lambda at, basket: f'"{plain(at, basket)}"'),
    "quoted whole, with a header": lines(lambda at, basket: f'"{plain(at, basket)}"', "items\n"),
    "a list a line": lines(lambda at, basket: basket),
    "IDs and no header": lines(lambda at, basket: f"{at + 1},{plain(at, basket)}"),
    "counts": lines(lambda at, b: f"{len(b)},{plain(at, b)}", "Item(s),Item 1,Item 2\n"),
    "a short header": lines(lambda at, b: f"{at},{plain(at, b)}", "Transaction Number,Item1\n"),
    "a short title": lines(plain, "Sales\n"),
    "a title and a gap": lines(plain, "Sales,March\n\n"),
    "a title above a header": "Sales\n" + NUMBERED.to_csv(),
    "R's write.csv": NUMBERED.set_axis(range(1, 31)).to_csv(na_rep="NA", quoting=2),
    "R's write.table": NUMBERED.set_axis(range(1, 31)).to_csv(index_label=False),
    "a pivot quoted whole": "".join(f'"{line}"\n' for line in PIVOT.to_csv().splitlines()),
    "IDs and an empty line": FRAMES["commas"].to_csv(index=False).replace("\n102", "\n\n102"),
    "a Markdown fence": lines(plain, "```csv\n") + "```\n",
    "IDs and bare lists": lines(lambda at, basket: f"{at},{basket}", "id,items\n"),
    "a footer": lines(plain) + "\nTotal: 30 baskets\n",
    "a pivot with a header of three rows": LINES.set_index(["order", "product"]).unstack().to_csv(),
    "placeholders": lines(lambda at, basket: plain(at, basket) + ",NONE" * (at % 3 == 0)),
}


def held(baskets):
    return list(map(sorted, baskets))


def pair_counts(data):
    sets = rk.frequent_itemsets(data, min_count=1).to_frame()
    return dict(zip(map(tuple, sets["itemset"]), sets["count"], strict=True))


def check_file(path):
    assert held(rk.read_baskets(path)) == RIGHT
    ran = CliRunner().invoke(app, ["rules", str(path)])
    assert "on 30 rows" in ran.stdout and " = " not in ran.stdout and "baskets" in ran.stderr


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_mined_as_its_baskets_and_the_user_is_told(name):
    with collect_notices() as notices:
        assert held(rk.as_baskets(FRAMES[name])) == RIGHT
    assert "layout=" in notices[0]
    assert pair_counts(FRAMES[name]) == pair_counts(BASKETS)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("name", FRAMES)
def test_so_is_the_file_that_pandas_saves_and_the_frame_that_it_reads_back(name, index, tmp_path):
    FRAMES[name].to_csv(path := tmp_path / "a.csv", index=index)
    check_file(path)
    assert pair_counts(pd.read_csv(path)) == pair_counts(BASKETS)


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_of_lines(name, tmp_path):
    (path := tmp_path / "a.csv").write_text(TEXTS[name])
    check_file(path)


def test_a_basket_that_pandas_took_for_the_header_is_not_lost():
    for text in (PADDED.to_csv(index=False, header=False), TEXTS["quoted whole"]):
        assert held(rk.as_baskets(pd.read_csv(io.StringIO(text)))) == RIGHT
    with_header = pd.read_csv(io.StringIO(NUMBERED.to_csv(index=False)), header=None)
    assert held(rk.as_baskets(with_header)) == RIGHT


def test_what_stands_around_a_pivot_is_no_item(write, tmp_path):
    counts = PIVOT.fillna(0).astype(int)
    beside = counts.assign(week=np.arange(30) // 7 + 1, sale=[None, *range(201, 230)])
    gapped = write(counts.to_csv().replace("\n", "\n\n", 1))
    LINES.pivot(index="order", columns="product", values=["n"]).to_excel(tmp_path / "titled.xlsx")
    for baskets in (
        rk.as_baskets(beside),
        *map(rk.read_baskets, [gapped, tmp_path / "titled.xlsx"]),
    ):
        assert list(map(sorted, baskets)) == RIGHT


def test_counts_of_which_no_row_has_two_stay_a_table():
    table = pd.DataFrame({"a": [0, 2, 0, 0, 1], "b": [3, 0, 0, 1, 0], "c": [0, 0, 1, 0, 0]})
    rules = rk.association_rules(pd.concat([table] * 9), min_count=1)
    assert isinstance(rules.vocabulary, Conditions)


def test_numbered_items_are_told_from_quantities():
    codes = {"bun": 12, "egg": 31, "jam": 47, "tea": 58}
    right = [[codes[item] for item in basket] for basket in RIGHT]
    padded = pd.DataFrame(map(pd.Series, right))
    for frame in (padded, padded.fillna(0), PIVOT.rename(columns=codes)):
        assert held(rk.as_baskets(frame)) == right


@pytest.mark.parametrize("name", ["counts first", "lists", "pivot with its index"])
def test_an_analysis_reads_a_frame_in_the_same_way(name):
    assert rk.analyze(FRAMES[name]).rules.texts() == rk.analyze(BASKETS).rules.texts() != []


def test_standard_input_is_recognised_too():
    assert "on 30 rows" in CliRunner().invoke(app, ["rules", "-"], input=TEXTS["plain"]).stdout
    table = "plan,left\n" + "a,y\nb,n\n" * 20
    assert "plan = a" in CliRunner().invoke(app, ["rules", "-"], input=table).stdout


def test_spellings_that_look_alike_are_one_item(tmp_path):
    cafe = unicodedata.normalize("NFC", "café")
    baskets = [[cafe, "green tea"], [unicodedata.normalize("NFD", cafe), "green\xa0tea"]]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, baskets)), "utf-8")
    long = pd.DataFrame({"b": [1, 2], "i": baskets}).explode("i")
    for found in (
        rk.as_baskets(baskets),
        rk.read_baskets(tmp_path / "a.csv"),
        rk.as_baskets(long, basket="b", item="i"),
    ):
        assert held(found) == [[cafe, "green tea"]] * 2


def test_names_with_a_comma_stay_whole_in_a_long_table():
    names = {"tea": "salt", "jam": "salt, coarse", "bun": "milk, whole", "egg": "milk"}
    baskets = rk.as_baskets(LINES.replace(names), basket="order", item="product")
    assert baskets.items == sorted(names.values())


def test_the_two_columns_of_a_table_of_lists_can_be_named():
    for name in ("lists", "lists as text", "bars"):
        assert held(rk.as_baskets(FRAMES[name], basket="order", item="items")) == RIGHT
    described = rk.as_baskets(FRAMES["JSON"], item="items", columns=["customer"])
    assert held(described) == RIGHT and described.columns["customer"].tolist() == [1, 2, 3] * 10


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        (lines(lambda at, basket: " ".join(basket)), "single item.*sep=", {"sep": " "}),
        (
            LINES.to_csv(),
            "--basket 'order' --item 'product'",
            {"basket": "order", "item": "product"},
        ),
        (listing(" ".join, TID=PIVOT.index).to_csv(index=False), "layout=", {"layout": "lists"}),
    ],
)
def test_a_refusal_names_the_option_that_works(text, message, remedy, tmp_path):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(rk.RulekitError, match=message):
        rk.read_baskets(path)
    assert held(rk.read_baskets(path, **remedy)) == RIGHT


def test_an_outcome_that_no_rule_can_come_from_is_refused():
    numbered = LINES.reset_index()
    with pytest.raises(rk.RulekitError, match="single item"):
        rk.association_rules(numbered, min_count=1, basket="index", item="product")
    with pytest.raises(rk.RulekitError, match="No item is in two baskets"):
        rk.association_rules(numbered, min_count=1, basket="order", item="index")
    assert not rk.association_rules(numbered, 0.1, basket="index", item="product", layout="long")


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        (lambda at, basket: f"{at}: {plain(at, basket)}", "starts with an item of its own"),
        (lambda at, basket: f"'{plain(at, basket)}'", "pieces of a list"),
        (lambda at, basket: json.dumps({"id": at, "items": basket}), "JSON"),
    ],
)
def test_a_form_that_has_no_layout_is_refused(spell, message, tmp_path):
    (path := tmp_path / "a.csv").write_text(lines(spell))
    with pytest.raises(rk.RulekitError, match=message):
        rk.read_baskets(path)


def test_lists_of_texts_that_were_never_split_are_refused():
    with pytest.raises(rk.RulekitError, match="Split each text"):
        rk.association_rules([[",".join(basket)] for basket in BASKETS], 0.1)


def test_the_layout_can_be_named():
    dense = pd.DataFrame({"bag": [2, 1, 2], "box": [3, 3, 0]})
    assert held(rk.as_baskets(dense, layout="one-hot")) == [["bag", "box"]] * 2 + [["bag"]]
    assert isinstance(rk.association_rules(PIVOT, 0.1, layout="table").vocabulary, Conditions)
    named = pd.concat([pd.Series(["ann", "bob"] * 15), PADDED], axis=1, ignore_index=True)
    assert held(rk.as_baskets(named, layout="id-rows")) == RIGHT
    assert len(rk.as_baskets(FRAMES["counts first"], layout="rows").items) == 7


def tables():
    random = np.random.default_rng(0)

    def drawn(values, names):
        return pd.DataFrame({name: random.choice(np.array(values, object), 200) for name in names})

    yield drawn(["yes", "no"], "abcd")
    yield drawn(["(0, 10]", "(10, 20]"], "a").assign(left=random.choice(["y", "n"], 200))
    yield drawn([0, 0, 1], "abcd").assign(age=random.integers(18, 90, 200))
    yield drawn(["y", "n", None], ["q1", "q2", "q3"])
    yield drawn([0, 1, 2], "abcd")
    yield drawn([0, 1, None], "abcd")
    yield drawn([1, 2, 3, 4, 5], ["item1", "item2", "item3", "item4"])
    yield drawn(list("abc"), range(3))
    yield drawn(list("abcdefghijklmnop"), ["home", "away"])
    yield drawn([0, 0, 0, 1, 2], "abc").assign(age=random.integers(18, 90, 200))
    yield drawn([0, 1], "abc").assign(left=random.choice(["stayed", "gone"], 200))
    yield drawn(["drama|war", "war", "drama"], ["genres"]).assign(
        rated=random.choice(["G", "R"], 200)
    )


@pytest.mark.parametrize("table", list(tables()))
def test_a_table_of_attributes_stays_a_table(table, tmp_path):
    assert isinstance(rk.association_rules(table, 0.01).vocabulary, Conditions)
    table.to_csv(path := tmp_path / "a.csv", index=False)
    assert "for baskets" not in CliRunner().invoke(app, ["rules", str(path)]).stderr
