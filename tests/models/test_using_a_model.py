"""Predictions, reasons, SQL, saved files and the command all say the same."""

import json
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rulekit as rk
from tests.models import naive


def rows(n, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": random.choice([0, 250.5, 900, 4000, np.nan], n),
            "job": random.choice(["clerk", "cook", "o'neil", "vet", None], n),
            "email": random.choice(["ann@x.org", "bo@x.org"], n),
        }
    )
    risk = 0.05 + 0.5 * ~(X["debt"] < 900) + 0.4 * X["job"].isin(["clerk", "cook", "vet"])
    return X.assign(bad=np.where(random.random(n) < risk, "yes", "no"))


NEW = pd.concat([rows(200, 1), pd.DataFrame({"debt": [-5, 1e9], "job": "pilot", "email": "?"})])


@pytest.fixture(scope="module", params=["RuleList", "Scorecard"])
def model(request):
    return getattr(rk, request.param)().fit(rows(3000, 0), "bad")


def test_the_reason_accounts_for_each_prediction(model):
    covered, explained = model.rules_.covers(NEW), model.explain(NEW)
    texts = model.rules_.to_frame()["antecedent"].tolist()
    assert explained.index.equals(NEW.index)
    assert explained["prediction"].tolist() == model.predict(NEW).tolist()
    assert explained[["P(no)", "P(yes)"]].to_numpy() == pytest.approx(model.predict_proba(NEW))
    if isinstance(model, rk.RuleList):
        firsts = naive.first_match(covered)
        assert model.which_rule(NEW).tolist() == firsts
        assert explained["reason"].tolist() == [[*texts, "no rule matches"][i] for i in firsts]
    else:
        totals = naive.total_points(covered, model.points_, model.base_points_)
        assert model.decision_function(NEW).tolist() == explained["points"].tolist() == totals
        terms = [reason.split("; ") for reason in explained["reason"]]
        assert [sum(int(term.split()[-1]) for term in own) for own in terms] == totals
        odds = np.divide(*model.predict_proba(NEW).T[::-1])
        assert odds == pytest.approx(2 ** (np.array(totals) / 10))
    assert model.explain(NEW.iloc[0].to_dict())["reason"][0] == explained["reason"].iloc[0]
    assert model.explain(NEW[:0]).empty


def test_sql_gives_what_predict_gives(model):
    database = sqlite3.connect(":memory:")
    NEW.to_sql("t", database)

    def selected(expression):
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]

    assert selected(model.to_sql("sqlite")) == model.predict(NEW).tolist()
    if isinstance(model, rk.Scorecard):
        totals = model.decision_function(NEW).tolist()
        assert selected(model.to_sql("sqlite", points=True)) == totals
    database.close()


def test_a_saved_model_is_the_same_and_holds_no_unused_column(model, tmp_path):
    model.save(tmp_path / "m.json")
    loaded = rk.load(tmp_path / "m.json")
    assert (loaded.to_text(), loaded.to_sql()) == (model.to_text(), model.to_sql())
    assert loaded.predict(NEW).tolist() == model.predict(NEW).tolist()
    assert (loaded.predict_proba(NEW) == model.predict_proba(NEW)).all()
    assert "x.org" not in (tmp_path / "m.json").read_text()


def test_a_damaged_file_is_refused(model, tmp_path):
    model.save(path := tmp_path / "m.json")
    document = json.loads(path.read_text())
    document["points" if "points" in document else "probabilities"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(rk.RulekitError, match="damaged"):
        rk.load(path)


@pytest.mark.parametrize("kind", [rk.RuleList, rk.Scorecard])
def test_a_model_without_rules_can_still_be_used(kind, tmp_path):
    kind().fit(rows(300, 0)[["email", "bad"]], "bad").save(tmp_path / "m.json")
    loaded = rk.load(tmp_path / "m.json")
    assert len(loaded.rules_) == 0
    assert set(loaded.predict(NEW)) == set(loaded.explain(NEW)["prediction"]) == {"yes"}
    assert "'yes'" in loaded.to_sql()


def test_the_command_marks_rows_with_prediction_and_reason(model, tmp_path):
    model.save(tmp_path / "m.json")
    NEW.to_csv(tmp_path / "new.csv", index=False)
    files = [tmp_path / "m.json", tmp_path / "new.csv", "-o", tmp_path / "marked.csv"]
    subprocess.run([sys.executable, "-m", "rulekit", "apply", *files], check=True)
    marked, explained = pd.read_csv(tmp_path / "marked.csv"), model.explain(NEW)
    assert marked["prediction"].tolist() == explained["prediction"].tolist()
    assert marked["reason"].tolist() == explained["reason"].tolist()
