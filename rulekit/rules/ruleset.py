"""The rule set: rules from any source in one columnar table."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.errors import RulekitError
from rulekit.core.files import PathLike
from rulekit.core.ragged import Ragged
from rulekit.core.threads import thread_map
from rulekit.rules.counts import Counts
from rulekit.rules.display import as_html, as_text
from rulekit.rules.matching import matching_rows, unpack
from rulekit.rules.measures import MeasureLike, Measures, compute, find_measure, named_measures
from rulekit.rules.merging import merge
from rulekit.rules.recounting import grouped, recount
from rulekit.rules.text import side_text, text_column
from rulekit.table.vocabulary import Vocabulary

# Bits, so that a rule from both sources is their OR.
TREE, ASSOCIATION = 1, 2
SOURCES = ("", "tree", "association", "both")

_RULES_FOR_THREADS = 100_000
_USUAL_MEASURES = ("support", "coverage", "confidence", "lift", "leverage", "extra_cases")


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """IF-THEN rules, each with four counts.

    >>> import rulekit as rk
    >>> rules = rk.association_rules([["tea", "jam"], ["tea"], []], min_count=1, min_confidence=0)
    >>> rules.rank("confidence").to_frame()[["antecedent", "consequent", "confidence", "lift"]]
      antecedent consequent  confidence  lift
    0        jam        tea         1.0   1.5
    1        tea        jam         0.5   1.5
    """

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

    def __getitem__(self, which: Any) -> "RuleSet":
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

    def __iter__(self) -> Iterator["RuleSet"]:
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

    def rank(self, by: MeasureLike = "extra_cases", *, ascending: bool | None = None) -> "RuleSet":
        """Sort best first. Ties go to more hits, then fewer conditions, then the earlier rule.

        NaN comes last. An extra column or your own function counts as better where it is larger,
        unless ``ascending`` is true.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.rank("coverage").texts()
        ['IF tea THEN jam', 'IF jam THEN tea']
        """
        return self[self.order(by, ascending=ascending)]

    def covers(self, data: Any, *, basket: Hashable = None, item: Hashable = None) -> np.ndarray:
        """Tell which raw rows meet each antecedent, as a boolean array, rows x rules.

        With ``basket`` and ``item``, the rows are a long table's baskets, as they first appear.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.covers([["tea"], ["jam", "tea"]]).tolist()
        [[False, True], [True, True]]
        """
        data = grouped(self.vocabulary, data, basket, item)
        return unpack(*matching_rows(self.vocabulary, self.antecedents, data)).T

    def evaluate(
        self, data: Any, weights: Any = None, *, basket: Hashable = None, item: Hashable = None
    ) -> "RuleSet":
        """Return the same rules, counted on other data. Their SQL then fits its spellings too.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.evaluate([["tea"], ["tea"], ["jam", "tea"]]).n_antecedent.tolist()
        [1, 3]
        """
        rows = grouped(self.vocabulary, data, basket, item, weights)
        return recount(self, rows, weights if rows is data else None)

    def apply(self, data: Any, *, basket: Hashable = None, item: Hashable = None) -> pd.DataFrame:
        """Return the rows, each with the rules that match and the most confident one's prediction.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.apply([["jam"], ["tea"]])["prediction"].tolist()
        ['tea', 'jam']
        """
        from rulekit.rules.marking import mark_rows

        return mark_rows(self, grouped(self.vocabulary, data, basket, item))

    def recheck(
        self, data: Any, *, alpha: float = 0.05, basket: Hashable = None, item: Hashable = None
    ) -> pd.DataFrame:
        """Count the rules on new data, and test each for a fall in confidence.

        ``alpha`` bounds the chance that noise alone marks any rule as weakened.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.recheck([["jam"]] * 99 + [["tea"], ["jam", "tea"]])["status"].tolist()
        ['weakened', 'not weakened']
        """
        from rulekit.rules.weakening import find_weakened

        return find_weakened(self, grouped(self.vocabulary, data, basket, item), alpha)

    def union(self, other: "RuleSet") -> "RuleSet":
        """Add rules counted on the same rows. One that is in both sets keeps both sources.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> len(rules[0].union(rules))
        2
        """
        return merge(self, other)

    def with_extras(self, **columns: np.ndarray) -> "RuleSet":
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

    def to_sql(
        self,
        dialect: str | None = None,
        *,
        table: str | None = None,
        basket: Hashable = None,
        item: Hashable = None,
    ) -> list[str]:
        """Write each antecedent as a WHERE expression, in standard SQL or a SQLGlot dialect.

        Items are one-hot columns, unless ``table``, ``basket`` and ``item`` name a long table.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.to_sql()
        ['"jam" <> 0', '"tea" <> 0']
        """
        from rulekit.export.sql import Lines, where_expressions

        lines = Lines(table, basket, item)
        return where_expressions(self.vocabulary, self.antecedents, dialect, lines)

    def save(self, path: PathLike, *inputs: PathLike | None) -> None:
        """Write the JSON that ``rulekit.load`` reads. Never replace ``origin`` or ``inputs``.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.save("rules.json")
        """
        from rulekit.rules.saving import save_rules

        save_rules(self, path, *inputs)

    def write(self, path: PathLike, *inputs: PathLike | None, measures: Measures = ()) -> None:
        """Write .csv, .xlsx or .parquet (with any more ``measures``), .json or .pmml.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.write("rules.csv", measures="conviction")
        >>> pd.read_csv("rules.csv")["conviction"].tolist()
        [nan, 1.0]
        """
        from rulekit.rules.writing import write_rules

        write_rules(self, path, *inputs, measures=measures)

    @staticmethod
    def from_mlxtend(rules: pd.DataFrame, n_rows: int) -> "RuleSet":
        """Take over the frame from mlxtend's ``association_rules``, mined on ``n_rows`` baskets.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> RuleSet.from_mlxtend(rules.to_mlxtend(), n_rows=2).n_antecedent.tolist()
        [1, 2]
        """
        from rulekit.rules.mlxtend_frames import from_mlxtend

        return from_mlxtend(rules, n_rows)

    def to_mlxtend(self) -> pd.DataFrame:
        """Return the frame that mlxtend's ``association_rules`` would.

        >>> from rulekit import association_rules
        >>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")
        >>> rules.to_mlxtend()["antecedents"].tolist()
        [frozenset({'jam'}), frozenset({'tea'})]
        """
        from rulekit.rules.mlxtend_frames import to_mlxtend

        return to_mlxtend(self)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)
