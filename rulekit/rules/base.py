"""Rules as columns: their sides and counts, and what needs no data besides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.core.markup import printable
from rulekit.core.notices import counted
from rulekit.core.ragged import Ragged
from rulekit.core.threads import thread_map
from rulekit.rules.counts import Counts
from rulekit.rules.measures import MeasureLike, Measures, compute, find_measure, named_measures
from rulekit.rules.text import side_text, text_column
from rulekit.table.vocabulary import Vocabulary

# Bits, so that a rule from both sources is their OR.
TREE, ASSOCIATION = 1, 2
SOURCES = ("", "tree", "association", "both")

_RULES_FOR_THREADS = 100_000
_USUAL_MEASURES = ("support", "coverage", "confidence", "lift", "leverage", "extra_cases")
_SHOWN = ["antecedent", "consequent", "n_both", "support", "confidence", "lift", "extra_cases"]


@dataclass(frozen=True, eq=False, repr=False)
class BaseRules:
    """What :class:`RuleSet` is made of. The functions that do its work on data take this."""

    vocabulary: Vocabulary
    antecedents: Ragged
    consequents: Ragged
    n_antecedent: np.ndarray  # int64, or float64 for weights that are not whole
    n_consequent: np.ndarray
    n_both: np.ndarray
    n_rows: float
    source: np.ndarray  # uint8: TREE, ASSOCIATION or both
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # more columns of the frame
    reason: str | None = None  # why there are no rules, if there are none
    origin: str | None = None  # the file that the rules came from, which no write may replace
    other_inputs: tuple[str | None, ...] = ()  # likewise: files that they were counted on since

    def __len__(self) -> int:
        return len(self.n_both)

    def __getitem__(self, which: Any) -> Self:
        """Select by position, slice, list of positions or boolean mask."""
        if isinstance(which, slice):
            positions = np.arange(*which.indices(len(self)))
        else:
            which = np.atleast_1d(which)
            if which.size and which.dtype.kind not in "biu":
                raise RulekitError(
                    "Select rules by position, slice or boolean mask. For columns, use to_frame()."
                )
            positions = np.arange(len(self))[which if which.size else slice(0)]
        return replace(
            self,
            antecedents=self.antecedents.take(positions),
            consequents=self.consequents.take(positions),
            n_antecedent=self.n_antecedent[positions],
            n_consequent=self.n_consequent[positions],
            n_both=self.n_both[positions],
            source=self.source[positions],
            extras={name: values[positions] for name, values in self.extras.items()},
        )

    def __iter__(self) -> Iterator[Self]:
        return (self[position : position + 1] for position in range(len(self)))

    @property
    def counts(self) -> Counts:
        arrays = (self.n_antecedent, self.n_consequent, self.n_both)
        n_antecedent, n_consequent, n_both = (np.asarray(a, np.float64) for a in arrays)
        return Counts(n_antecedent, n_consequent, n_both, float(self.n_rows))

    def measure(self, measure: MeasureLike) -> np.ndarray:
        """Return one measure, or one of the extra columns, for every rule.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.measure("confidence").tolist()
        [1.0, 0.5]
        """
        if isinstance(measure, str) and measure in self.extras:
            return self.extras[measure]
        return compute(measure, self.counts, (self.antecedents, self.consequents))

    def order(self, by: MeasureLike, *, ascending: bool | None = None) -> np.ndarray:
        """Return the positions that :meth:`rank` takes, in its order.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.order("coverage").tolist()
        [1, 0]
        """
        values = self.measure(by)
        if values.dtype.kind not in "biuf":
            raise RulekitError(f"The column {by!r} does not hold numbers. Rank by a measure.")
        if ascending is None:
            known = isinstance(by, str) and by not in self.extras
            ascending = known and not find_measure(str(by)).larger_is_better
        keys = values * (1.0 if ascending else -1.0)
        return np.lexsort((self.antecedents.lengths, -self.n_both, keys))

    def rank(self, by: MeasureLike = "extra_cases", *, ascending: bool | None = None) -> Self:
        """Sort best first. Ties go to more hits, then fewer conditions, then the earlier rule.

        NaN comes last. An extra column or your own function counts as better where it is larger,
        unless ``ascending`` is true.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.rank("coverage").texts()
        ['IF tea THEN jam', 'IF jam THEN tea']
        """
        return self[self.order(by, ascending=ascending)]

    def with_extras(self, **columns: np.ndarray) -> Self:
        """Add columns of one value a rule, which :meth:`to_frame` shows and selection keeps.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.with_extras(owner=np.array(["shop", "web"]))[1].to_frame()["owner"].tolist()
        ['web']
        """
        arrays = {name: np.asarray(values) for name, values in columns.items()}
        for name, values in arrays.items():
            if values.shape != (len(self),):
                raise RulekitError(f"{name} needs one value for each of the {len(self):,} rules.")
        return replace(self, extras={**self.extras, **arrays})

    def texts(self) -> list[str]:
        """Write each rule as a line of text.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.texts()
        ['IF jam THEN tea', 'IF tea THEN jam']
        """
        ifs, thens = (
            side_text(self.vocabulary, sides).to_pylist()
            for sides in (self.antecedents, self.consequents)
        )
        return [f"IF {left} THEN {right}" for left, right in zip(ifs, thens, strict=True)]

    def to_frame(self, measures: Measures = ()) -> pd.DataFrame:
        """Return one row a rule: its text, counts and usual measures, and any more ``measures``.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.to_frame().columns.tolist()[:5]
        ['antecedent', 'consequent', 'source', 'length', 'n_antecedent']
        """
        counts = self.counts
        threads = None if len(self) > _RULES_FOR_THREADS else 1
        usual = thread_map(lambda name: compute(name, counts), _USUAL_MEASURES, threads)
        columns = {
            "antecedent": text_column(side_text(self.vocabulary, self.antecedents)),
            "consequent": text_column(side_text(self.vocabulary, self.consequents)),
            "source": text_column(pa.array(SOURCES, pa.large_string()).take(self.source)),
            "length": self.antecedents.lengths,
            "n_antecedent": self.n_antecedent.copy(),
            "n_consequent": self.n_consequent.copy(),
            "n_both": self.n_both.copy(),
            "n_rows": np.full(len(self), self.n_rows),
            **dict(zip(_USUAL_MEASURES, usual, strict=True)),
            **{name: values.copy() for name, values in self.extras.items()},
            **{name: np.array(self.measure(how)) for name, how in named_measures(measures).items()},
        }
        return pd.DataFrame(columns, copy=False)

    def __repr__(self) -> str:
        if not len(self):
            return printable(self._headline())
        shown = self[:10].to_frame()[_SHOWN]
        for side in ("antecedent", "consequent"):
            shown[side] = shown[side].map(printable)
        return f"{self._headline()}\n{shown.to_string(float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self[:20].to_frame()[_SHOWN].to_html(float_format="{:.3f}".format)
        # tex2jax_ignore keeps a notebook from reading $x$ as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self._headline())}</p>'
            f"{table if len(self) else ''}</div>"
        )

    def _headline(self) -> str:
        text = f"RuleSet of {counted(len(self), 'rule')} on {self.n_rows:,} rows"
        return f"{text}. {self.reason}" if self.reason and not len(self) else text


AnyRules = TypeVar("AnyRules", bound=BaseRules)
