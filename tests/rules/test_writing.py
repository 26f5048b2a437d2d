import csv
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from rulekit.export.spreadsheets import write_table
from tests.rules.naive import rule_set

TEXTS = ["=1+1", "{=1+1}", "<r>x</r>", "http://a.b", "007", "O'Brien", 'a,"b"\nc', "é<&>", "@x"]
BASKETS = [["a", "b"], ["a"], ["a", "b", '<&"é\n'], ["c"], ["b"], ["c", '<&"é\n']]
PAIRS = [(["a"], ["b"]), (["a", '<&"é\n'], ["b"]), (["c"], ['<&"é\n']), (["b"], ["a"])]
READERS = {
    ".csv": pd.read_csv,
    ".xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    ".parquet": pd.read_parquet,
}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("n_rules", [4, 0])
def test_a_table_reads_back_as_the_frame(tmp_path, suffix, n_rules):
    rules, path = rule_set(PAIRS, BASKETS)[:n_rules], tmp_path / f"rules{suffix}"
    rules.write(path, measures="conviction")
    expected = rules.to_frame("conviction")
    pd.testing.assert_frame_equal(READERS[suffix](path), expected, check_dtype=False)


def test_excel_holds_text_as_text(tmp_path):
    frame = pd.DataFrame({"=name": TEXTS, "id": 10**17 + 1, "mixed": [1, "a", None] * 3})
    frame["zoned"] = pd.Timestamp("2024-05-01", tz="UTC")
    write_table(frame, tmp_path / "t.xlsx")
    rows = pd.read_excel(tmp_path / "t.xlsx", engine="calamine", header=None).to_numpy().tolist()
    assert [row[0] for row in rows] == ["=name", *TEXTS]
    assert rows[2][1:] == ["100000000000000001", "a", "2024-05-01 00:00:00+00:00"]


def test_csv_guards_what_a_spreadsheet_would_run(tmp_path):
    risky = ["=1+1", "+A1", "-5 <= x < 3", "@SUM(A1)", "\t=1", " =1", "-1+1"]
    safe = ["x = 1", "-5", "+1.5%", "-", 'a,"b"\nc']
    write_table(pd.DataFrame({"=name": pd.Categorical(risky + safe)}), tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="") as stream:
        cells = [row[0] for row in csv.reader(stream)]
    assert cells == [f"'{text}" for text in ["=name", *risky]] + safe


@pytest.mark.parametrize(
    ("item", "n_rules", "name", "message"),
    [
        ("x" * 32768, 1, "r.xlsx", "characters for one Excel cell"),
        ("x", 2**20, "r.xlsx", "rows for one Excel sheet"),
        ("x\x07", 1, "r.pmml", "control character"),
        ("x", 1, "r.docx", "Cannot tell the format"),
    ],
    ids=range(4),
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, item, n_rules, name, message):
    rules = rule_set([([item], ["y"])])[np.zeros(n_rules, int)]
    with pytest.raises(rk.RulekitError, match=message):
        rules.write(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_json_is_the_saved_form(tmp_path):
    rules = rule_set(PAIRS, BASKETS)
    rules.write(tmp_path / "r.JSON")
    assert rk.load(tmp_path / "r.JSON").to_frame().equals(rules.to_frame())


@pytest.mark.parametrize("pairs", [[*PAIRS, ([], ["a"])], []])
def test_pmml_holds_each_rule(tmp_path, pairs):
    rules = rule_set(pairs, BASKETS)
    rules.write(tmp_path / "r.pmml")
    model = ElementTree.parse(tmp_path / "r.pmml").find("{*}AssociationModel")
    items = {item.get("id"): item.get("value") for item in model.findall("{*}Item")}
    sets = {s.get("id"): [items[r.get("itemRef")] for r in s] for s in model.findall("{*}Itemset")}
    found = model.findall("{*}AssociationRule")
    assert [(sets[r.get("antecedent")], sets[r.get("consequent")]) for r in found] == pairs
    for name in ("support", "confidence", "lift"):
        assert [float(rule.get(name)) for rule in found] == rules.measure(name).tolist()
    assert int(model.get("numberOfItemsets")) == len(sets)


@pytest.mark.skipif(not shutil.which("java"), reason="PyPMML needs Java")
def test_an_outside_reader_finds_the_same_rules_in_the_pmml(tmp_path):
    pypmml = pytest.importorskip("pypmml")
    rules = rule_set(PAIRS, BASKETS)
    rules.write(tmp_path / "r.pmml")
    model = pypmml.Model.load(str(tmp_path / "r.pmml"))
    try:
        assert model.modelElement == "AssociationModel"
        # PyPMML parses an AssociationModel but does not score it, so ask its Java object.
        parsed = model._java_model
        items = {item.id(): item.value() for item in parsed.items()}
        sets = {}
        for itemset in parsed.itemsets():
            references = itemset.itemRefs().toList()
            ids = [references.apply(i).itemRef() for i in range(references.size())]
            sets[itemset.id()] = {items[i] for i in ids}
        found = parsed.associationRules()
        sides = [(sets[rule.antecedent()], sets[rule.consequent()]) for rule in found]
        assert sides == [(set(x), set(y)) for x, y in PAIRS]
        assert [rule.confidence() for rule in found] == rules.measure("confidence").tolist()
        assert [rule.support() for rule in found] == rules.measure("support").tolist()
    finally:
        model.close()
