"""Rules must hold next month."""

import numpy as np
import pandas as pd
import pytest

import rulekit as rk


def flights(late_when, n=8000):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"carrier": random.choice([*"abcd"], n), "gate": random.choice([*"xy"], n)}
    )
    table["when"] = pd.Timestamp("2023") + pd.to_timedelta(
        random.integers(730 * 24, size=n), unit="h"
    )
    return table.assign(late=random.random(n) < np.where(late_when(table), 0.6, 0.15))


def test_a_rule_that_has_stopped_holding_is_not_confirmed():
    table = flights(
        lambda t: (t["carrier"] == "a") & (t["when"] < "2024-04") | (t["carrier"] == "b")
    )
    analysis = rk.analyze(table, "late", time="when")
    assert analysis.shortlist.texts() == ["IF carrier = b THEN late = True"]
    assert analysis.method.n_held == pytest.approx(2400, abs=3)
    verdicts = analysis.rules.to_frame().set_index("antecedent")["verdict"]
    assert verdicts["carrier = a"] == "unconfirmed"


def test_an_own_rule_that_has_stopped_holding_is_useless():
    table = flights(
        lambda t: (t["carrier"] == "a") & (t["when"] < "2024-04") | (t["carrier"] == "b")
    )
    own = rk.analyze(table, "late", time="when", rules=["carrier = a", "carrier = b"]).own
    assert own["status"].tolist() == ["useless", "useful"] and "has ended" in own["why"][0]


def test_periods_equal_a_recount():
    table = flights(lambda t: t["carrier"] == "b")
    periods = rk.analyze(table, "late", time="when").periods
    month = table["when"].dt.to_period("M")
    lifts = (
        table["late"][table["carrier"] == "b"].groupby(month).mean()
        / table["late"].groupby(month).mean()
    )
    assert periods["period"].tolist() == lifts.index.astype(str).tolist()
    assert periods["lift"].tolist() == pytest.approx(lifts.tolist())
    assert periods["held_out"].iloc[[0, -1]].tolist() == [0, 1]


@pytest.mark.parametrize("time", [None, "when"])
def test_a_range_that_has_ended_is_history(time):
    analysis = rk.analyze(
        flights(lambda t: t["when"].between("2023-04-10", "2023-05-20")), "late", time=time
    )
    best = analysis.rules.to_frame().query("consequent == 'late = True'").iloc[0]
    assert "<= when <" in best["antecedent"] and best["verdict"] == "history"
    assert not len(analysis.shortlist)


def test_one_bad_month_in_the_last_year_is_no_season():
    analysis = rk.analyze(flights(lambda t: t["when"].between("2024-03-01", "2024-04-01")), "late")
    verdicts = analysis.rules.to_frame().set_index("antecedent")["verdict"]
    assert not len(analysis.shortlist) and verdicts.get("month(when) = Mar", "history") == "history"


def test_a_range_with_no_end_must_still_hold_of_late():
    ended = rk.analyze(flights(lambda t: t["when"].between("2023-06", "2023-10")), "late")
    assert not len(ended.shortlist) and "a time that has ended" in ended.shortlist.reason
    going_on = rk.analyze(flights(lambda t: t["when"] >= "2024-06"), "late")
    assert going_on.shortlist.texts() == ["IF when >= 2024-06-01 THEN late = True"]


def test_a_range_of_another_date_has_not_ended_while_the_latest_rows_fall_in_it():
    built = pd.date_range("1990", "2020", periods=8000).normalize()
    table = flights(lambda t: built < "2000").assign(built=built)
    [text] = rk.analyze(table, "late", time="when").shortlist.texts()
    assert text.startswith("IF built < 2000")

    table = flights(lambda t: t["when"] < "2024-08").eval("landed = when")
    assert not len(rk.analyze(table, "late", time="when").shortlist)


@pytest.mark.parametrize(
    ("late_when", "text"),
    [
        (lambda t: t["when"].dt.day_of_week == 4, "weekday(when) = Fri"),
        (lambda t: t["when"].dt.month == 12, "month(when) = Dec"),
        (lambda t: t["when"].dt.hour >= 18, "hour(when) >= 18"),
    ],
)
def test_dates_give_their_weekday_month_and_hour(late_when, text, tmp_path):
    table = flights(late_when)
    rk.analyze(table, "late").shortlist.save(tmp_path / "rules.json")
    rules = rk.load(tmp_path / "rules.json")
    assert rules.to_frame()["antecedent"].tolist() == [text]
    assert (rules.covers(table)[:, 0] == late_when(table)).all()


@pytest.mark.parametrize(
    "write", [lambda d: d.dt.strftime("%Y-%m"), lambda d: d.dt.year * 100 + d.dt.month]
)
def test_months_as_text_or_numbers_are_a_time_too(write):
    table = flights(lambda t: t["carrier"] == "b")
    analysis = rk.analyze(table.assign(when=write(table["when"])), "late", time="when")
    assert len(analysis.periods) == 24
    assert analysis.periods["held_out"].tolist() == [0] * 17 + [1] * 7
