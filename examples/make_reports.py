"""Write everything in ``reports/``, or in the folder given."""

import runpy
import sys
from contextlib import redirect_stdout
from pathlib import Path

from common import DATA, tables

import rulekit as rk

SCRIPTS = [
    "tree_against_association",
    "measure_agreement",
    "discretizers",
    "pruning",
    "model_errors",
]
TERMS = {
    "churn": {"benefit": 200, "cost": 60, "unit": "customers"},
    "credit": {"budget": 0.2, "unit": "applications"},
}


def make_reports(folder: Path) -> None:
    analyses = {name: rk.analyze(table, target, **TERMS[name]) for name, table, target in tables()}
    analyses["baskets"] = rk.analyze(rk.read_baskets(DATA / "baskets.csv.gz"))
    analyses["retail"] = rk.analyze(
        rk.read_table(DATA / "retail.parquet"),
        basket="basket",
        item="product",
        value="revenue",
        hierarchy="category",
        columns="day",
    )
    for name, analysis in analyses.items():
        analysis.write(folder / f"{name}.md", folder / f"{name}.html")
    for script in SCRIPTS:
        with open(folder / f"{script}.md", "w", encoding="utf-8") as out, redirect_stdout(out):
            runpy.run_path(str(DATA.parent / f"{script}.py"), run_name="__main__")


if __name__ == "__main__":
    make_reports(Path(sys.argv[1]) if sys.argv[1:] else DATA.parents[1] / "reports")
