"""The user's rules are tested and ranked beside the found ones."""

import pytest
from typer.testing import CliRunner

import rulekit as rk
from rulekit.cli import app
from tests.analysis.tables import customers

OWN = {
    "plan = monthly AND tenure <= 14": "useful",
    "plan = 'monthly' AND tenure BETWEEN 2 AND 5": "redundant",
    "noise > 1": "useless",
    "tenure > 500": "useless",
    "IF region = isle AND noise < 1.234 THEN churn = yes": "useful",
}


def test_each_gets_a_status_and_the_found_rules_add_to_them():
    table = customers(6000)
    analysis = rk.analyze(table, "churn", rules=list(OWN))
    assert analysis.own["status"].tolist() == list(OWN.values())
    assert "without noise < 1.234" in analysis.own["why"][4]
    own = analysis.rules[analysis.own["rule"]]
    expected = rk.parse_rules(list(OWN), table, target="churn", positive="yes")
    assert set(own.to_frame()["source"]) == {"own"} and own.texts() == expected.texts()
    assert own.n_both.tolist() == expected.n_both.tolist()
    together = analysis.with_own.to_frame()
    assert (
        together["added_cases"].tolist()
        == analysis.with_own.together(table)["added_cases"].tolist()
    )
    assert together["added_cases"][len(OWN) :].sum() > 300


def test_a_rule_may_name_a_column_that_the_search_ignores():
    analysis = rk.analyze(customers(), "churn", rules="region = isle", ignore="region")
    assert analysis.own["status"].tolist() == ["useful"]


def test_an_amount_takes_rules_and_rule_sets():
    table = customers().assign(spend=lambda t: t["tenure"] + 10 * t["noise"]).drop(columns="churn")
    first = rk.analyze(table, "spend", rules=["tenure >= 40", "tenure < 10"])
    assert first.own["status"].tolist() == ["useful", "useless"]
    assert len(rk.analyze(table, "spend", rules=first.shortlist).own) == len(first.shortlist)


def test_the_command_reads_them_from_a_file(tmp_path):
    customers().to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "own.txt").write_text("# ours\n" + "\n".join(OWN))
    files = [str(tmp_path / name) for name in ("t.csv", "own.txt", "all.json")]
    command = ["report", files[0], "-t", "churn", "--own", files[1]]
    assert CliRunner().invoke(app, [*command, "--rules", files[2]]).exit_code == 0
    assert (rk.load(files[2]).to_frame()["source"] == "own").sum() == len(OWN)
    assert CliRunner().invoke(app, [*command, "-o", files[1]]).exit_code == 2


def test_a_mistake_is_pointed_out():
    with pytest.raises(rk.RulekitError, match="Did you mean 'tenure'"):
        rk.analyze(customers(), "churn", rules=["tenur < 3"])


def test_a_real_rule_that_loses_money_is_useless():
    own = ["plan = monthly", "region = isle"]
    judged = rk.analyze(customers(), "churn", rules=own, benefit=100, cost=50).own
    assert judged["status"].tolist() == ["useless", "useful"] and "costs more" in judged["why"][0]


def test_a_useful_rule_that_is_not_confirmed_says_why():
    own = rk.analyze(customers(), "churn", rules=["tenure BETWEEN 0 AND 14"]).own.iloc[0]
    assert (own["status"], own["verdict"]) == ("useful", "unconfirmed")
    assert "one end of a range" in own["why"]


def test_a_condition_on_the_target_is_refused():
    with pytest.raises(rk.RulekitError, match="from itself"):
        rk.analyze(customers(), "churn", rules=["churn = yes"])


def test_a_rule_that_earns_only_on_the_rows_of_another_is_redundant():
    table = customers(6000)
    table.loc[(table["plan"] == "monthly") & (table["noise"] > 1), "churn"] = "yes"
    own = ["plan = monthly AND tenure < 30", "plan = monthly"]
    for cost, status in ((10, "useful"), (35, "redundant")):
        judged = rk.analyze(table, "churn", rules=own, benefit=100, cost=cost).own
        assert judged["status"][1] == status and judged["profit"][1] > 0
