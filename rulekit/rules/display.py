"""A rule set at a prompt and in a notebook."""

from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from rulekit.core.markup import printable
from rulekit.core.notices import counted

if TYPE_CHECKING:
    from rulekit.rules.ruleset import RuleSet

_SHOWN = ["antecedent", "consequent", "n_both", "support", "confidence", "lift", "extra_cases"]


def as_text(rules: "RuleSet") -> str:
    if not len(rules):
        return printable(_headline(rules))
    shown = rules[:10].to_frame()[_SHOWN]
    for side in ("antecedent", "consequent"):
        shown[side] = shown[side].map(printable)
    return f"{_headline(rules)}\n{shown.to_string(float_format='{:.3f}'.format)}"


def as_html(rules: "RuleSet") -> str:
    with pd.option_context("display.max_colwidth", None):
        table = rules[:20].to_frame()[_SHOWN].to_html(float_format="{:.3f}".format)
    # tex2jax_ignore keeps a notebook from reading $x$ as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(_headline(rules))}</p>'
        f"{table if len(rules) else ''}</div>"
    )


def _headline(rules: "RuleSet") -> str:
    text = f"RuleSet of {counted(len(rules), 'rule')} on {rules.n_rows:,} rows"
    return f"{text}. {rules.reason}" if rules.reason and not len(rules) else text
