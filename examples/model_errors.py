"""Where are a model's errors largest?

A linear model from scikit-learn predicts each row from the other folds. A row's error is the
probability that the model did not give to its true class or, for an amount, the absolute
difference. `analyze` takes that error as its target, and finds the tenth of the rows that the model
serves worst. The groups may be hard for any model, or show what this one leaves out.
"""

import numpy as np
import pandas as pd
from common import show, tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rulekit as rk

FOLDS = KFold(5, shuffle=True, random_state=0)
MOST_CLASSES = 20  # a target with more different numbers is an amount
SHOWN = {
    "antecedent": "group",
    "n_antecedent": "rows",
    "mean": "mean error",
    "overall_mean": "in all rows",
    "excess": "excess error",
    "verdict": "verdict",
}


def out_of_fold_errors(attributes: pd.DataFrame, outcome: pd.Series) -> np.ndarray:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False),
    )
    if pd.api.types.is_numeric_dtype(outcome) and outcome.nunique() > MOST_CLASSES:
        predicted = cross_val_predict(make_pipeline(encode, Ridge()), attributes, outcome, cv=FOLDS)
        return np.abs(outcome.to_numpy() - predicted)
    classes, _ = pd.factorize(outcome)
    model = make_pipeline(encode, LogisticRegression(solver="newton-cholesky"))
    chances = cross_val_predict(model, attributes, classes, cv=FOLDS, method="predict_proba")
    return 1 - chances[np.arange(len(classes)), classes]


def worst_groups(table: pd.DataFrame, target: str) -> pd.DataFrame:
    known = table.dropna(subset=target)
    # The outcome stays out of the analysis, so that the groups can be told before it is known.
    attributes = known.drop(columns=target)
    errors = out_of_fold_errors(attributes, known[target])
    analysis = rk.analyze(attributes.assign(model_error=errors), "model_error", budget=0.1)
    return analysis.shortlist.to_frame()[list(SHOWN)].rename(columns=SHOWN)


if __name__ == "__main__":
    print(f"# {__doc__.strip()}")
    for name, table, target in tables():
        show(name, worst_groups(table, target))
