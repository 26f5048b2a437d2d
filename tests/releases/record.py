"""Record what a release promises: ``python tests/releases/record.py FOLDER``, on that release."""

import inspect
import json
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import rulekit as rk
from rulekit.cli import app

SHOWN = ["n_antecedent", "n_consequent", "n_both", "n_rows", "source", "length"]


def table(n=600):
    """A table with every kind of column, by arithmetic alone so that it never changes."""
    i = np.arange(n)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(i * 7 % 300, unit="D")
    frame = pd.DataFrame(
        {
            "age": np.where(i % 17 == 0, np.nan, i * 13 % 70),
            "fee": [f"${k * 37 % 3000:,}.50" if k % 23 else "n/a" for k in i],
            "joined": days.strftime("%d/%m/%Y"),
            "seen": (days + pd.to_timedelta(i % 24, unit="h")).tz_localize("UTC"),
            "plan": np.array(["basic", " Basic", "plus", "a, b", "?"])[i % 5],
            "paid": i % 3 == 0,
            "town": [f"town {k * k % 31}" if k % 4 else f"farm {k}" for k in i],
        }
    )
    score = 1 * (frame["age"] < 30) + (i * 37 % 3000 > 1500) + (i % 5 == 2) + (i * 7 % 300 > 150)
    score += frame["paid"] & (i % 4 == 0)
    return frame.assign(churn=np.where(score >= 2, "yes", "no"))


def baskets(n=300):
    items = ["tea", "jam", 7, "café", "egg"]
    return [[item for k, item in enumerate(items) if i % (k + 2) == 0] for i in range(n)]


def data_for(name):
    return baskets() if name == "baskets" else table()


def results(model, data):
    """What a saved file gives: its own figures, and the rows that it selects or predicts."""
    rules = getattr(model, "rules_", model)
    found = rules.to_frame()[SHOWN].to_dict("list")
    found["extras"] = {name: list(map(str, values)) for name, values in rules.extras.items()}
    found["rows"] = [np.packbits(rows).tobytes().hex() for rows in rules.covers(data).T]
    found["hits"] = rules.evaluate(data).n_both.tolist()
    if rules is not model:
        found["predictions"] = "".join(label[0] for label in model.predict(data))
    return found


def parameters(function):
    """List the names in order, those that are keyword-only with a star."""
    own = inspect.signature(function).parameters.values()
    return ["*" * (p.kind >= p.KEYWORD_ONLY) + p.name for p in own]


def signatures():
    """The parameters of the names, members and commands that the docs mention."""
    pages = [*Path("docs").glob("*.md"), *Path("examples").glob("*.md"), Path("README.md")]
    docs = "".join(page.read_text("utf-8") for page in pages)
    found = {}
    for name in set(rk.__all__) - {"RulekitError", "RulekitNotice"}:
        thing = getattr(rk, name)
        made_by_users = inspect.isfunction(thing) or hasattr(thing, "fit")
        found[name] = parameters(thing) if made_by_users else []
        for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            if member[0] != "_" and re.search(rf"[`.]{member}\b", docs):
                found[f"{name}.{member}"] = parameters(value) if callable(value) else []
    for name in rk.frequent_patterns.__all__:
        found[f"frequent_patterns.{name}"] = parameters(getattr(rk.frequent_patterns, name))
    return dict(sorted(found.items()))


def options():
    commands = typer.main.get_command(app).commands.items()
    return {
        name: [o for p in command.params for o in (*p.opts, *p.secondary_opts) if o[0] == "-"]
        for name, command in commands
    }


def columns():
    """The attributes of an analysis and the columns of its frames."""
    analysis = rk.analyze(table(), "churn", benefit=10, cost=5, positive="yes")
    frames = {name: getattr(analysis, name).to_frame() for name in ("rules", "shortlist", "folded")}
    frames |= {name: getattr(analysis, name) for name in ("reversals", "columns", "intervals")}
    frames["baskets"] = rk.analyze(baskets(900)).rules.to_frame()
    frames["recheck"] = analysis.shortlist.recheck(table())
    frames["apply"] = analysis.shortlist.apply(table())
    return {name: list(frame.columns) for name, frame in frames.items()}


def write(path, document):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, rows = Path(sys.argv[1]), table()
    analysis = rk.analyze(rows, "churn", benefit=10, cost=5, positive="yes")
    models = {
        "shortlist": analysis.shortlist,
        "mined": rk.association_rules(rows, min_count=40, consequent="churn", max_length=1),
        "tree": rk.EntropyTree(pruning=None, max_depth=5).fit(rows, "churn"),
        "multiway": rk.EntropyTree(splits="multiway", max_depth=2, clash=0.7).fit(rows, "churn"),
        "baskets": rk.association_rules(baskets(), min_count=20, max_consequent=2),
    }
    for name, model in models.items():
        model.save(folder / f"{name}.json")
    saved = {name: results(rk.load(folder / f"{name}.json"), data_for(name)) for name in models}
    write(folder / "results.json", saved)
    write(folder / "signatures.json", signatures())
    write(folder / "options.json", options())
    write(folder / "columns.json", columns())
