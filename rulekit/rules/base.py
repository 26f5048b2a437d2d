"""Rules as columns: their sides and counts, and what needs no data besides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from rulekit.core.docstrings import documented
from rulekit.core.errors import RulekitError
from rulekit.core.markup import for_notebook, printable
from rulekit.core.notices import counted
from rulekit.core.ragged import Ragged
from rulekit.core.threads import thread_map
from rulekit.rules.counts import Counts
from rulekit.rules.measures import (
    AMOUNT_MEASURES,
    MeasureLike,
    Measures,
    compute,
    compute_for_amount,
    find_measure,
    named_measures,
)
from rulekit.rules.measures.catalogue import WHOLE_ROWS
from rulekit.rules.text import ALWAYS, side_text, text_column
from rulekit.table.columns import Column
from rulekit.table.vocabulary import Conditions, Vocabulary, meaning

# Bits, so that a rule from several sources is their OR.
TREE, ASSOCIATION, OWN = 1, 2, 4
SOURCES = ("", "tree", "association", "both", *["own"] * 4)

_RULES_FOR_THREADS = 100_000
_USUAL_MEASURES = ("support", "coverage", "confidence", "lift", "leverage", "extra_cases")
_SHOWN = ("n_both", "support", "confidence", "lift", "extra_cases")
_SHOWN_FOR_AMOUNTS = ("n_antecedent", "mean", "overall_mean", "lift", "excess")
_OF_A_LIST = ("added_", "cumulative_")  # extra columns that depend on the rules above


@documented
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
    source: np.ndarray  # uint8: bits of TREE, ASSOCIATION and OWN
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # more columns of the frame
    reason: str | None = None  # why there are no rules, if there are none
    origin: str | None = None  # the file that the rules came from, which no write may replace
    other_inputs: tuple[str | None, ...] = ()  # likewise: files that they were counted on since
    # +1 or -1 if the outcome is an amount, high or low. The consequent is then "it is not missing",
    # and n_both and n_consequent are sums of the amount.
    direction: int = 0
    has_negatives: bool = False  # some amounts are below zero, so their ratios have no meaning
    has_target: bool = False  # the consequents are one column's; rows with no value in it are out
    n_effective: float | None = None  # Kish's number of rows, if the counts are sums of weights
    squares: np.ndarray | None = None  # rules x 3: the three counts, with each weight squared

    @classmethod
    def uncounted(
        cls, kind: type, ifs: Sequence[Sequence[Any]], thens: Sequence[Sequence[Any]], source: int
    ) -> Self:
        """Make rules whose counts are all zero until they are evaluated.

        Parameters
        ----------
        kind : type
            The type of their vocabulary: ``Conditions`` or ``Items``.
        ifs, thens : list of lists
            Each rule's antecedent and consequent, as conditions or items.
        source : int
            ``TREE``, ``ASSOCIATION`` or ``OWN``.

        Returns
        -------
        RuleSet
        """
        entries = {meaning(entry): entry for side in (*ifs, *thens) for entry in side}
        ids = {key: i for i, key in enumerate(entries)}
        antecedents, consequents = (
            Ragged.from_lists([[*dict.fromkeys(ids[meaning(e)] for e in side)] for side in sides])
            for sides in (ifs, thens)
        )
        none, sources = np.zeros(len(ifs), np.int64), np.full(len(ifs), source, np.uint8)
        return cls(
            kind([*entries.values()]), antecedents, consequents, none, none, none, 0, sources
        )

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
        extras = self.extras
        if any(name.startswith(_OF_A_LIST) for name in extras) and not self._leads(positions):
            extras = {name: v for name, v in extras.items() if not name.startswith(_OF_A_LIST)}
        return replace(
            self,
            antecedents=self.antecedents.take(positions),
            consequents=self.consequents.take(positions),
            n_antecedent=self.n_antecedent[positions],
            n_consequent=self.n_consequent[positions],
            n_both=self.n_both[positions],
            source=self.source[positions],
            extras={name: values[positions] for name, values in extras.items()},
            squares=None if self.squares is None else self.squares[positions],
        )

    def _leads(self, positions: np.ndarray) -> bool:
        """Tell whether each selected rule keeps all the rules above it for its consequent."""
        groups = pd.Series(self.consequents.groups())
        places, chosen = groups.groupby(groups).cumcount().to_numpy(), groups.to_numpy()[positions]
        return np.array_equal(places[positions], pd.Series(chosen).groupby(chosen).cumcount())

    def __iter__(self) -> Iterator[Self]:
        return (self[position : position + 1] for position in range(len(self)))

    @property
    def counts(self) -> Counts:
        arrays = (self.n_antecedent, self.n_consequent, self.n_both)
        n_antecedent, n_consequent, n_both = (np.asarray(a, np.float64) for a in arrays)
        return Counts(n_antecedent, n_consequent, n_both, float(self.n_rows))

    @property
    def evidence(self) -> Counts:
        """The counts as tests and intervals take them: weights shrink to effective rows."""
        counts, n_rows = self.counts, float(self.n_rows)
        if not self.n_effective:
            return counts
        if self.squares is None:
            return counts.scaled(self.n_effective / n_rows)
        x, y, both = self.squares.T
        return counts.effective(Counts(x, y, both, n_rows**2 / self.n_effective), self.direction)

    @property
    def target(self) -> Column | None:
        """The column of the outcome, if the rules predict one."""
        if not isinstance(self.vocabulary, Conditions) or not (self.has_target or self.direction):
            return None
        outcomes = [self.vocabulary.entries[i] for i in np.unique(self.consequents.ids).tolist()]
        return outcomes[0].column if len({outcome.name for outcome in outcomes}) == 1 else None

    def measure(self, measure: MeasureLike) -> np.ndarray:
        """Compute one measure for every rule.

        Parameters
        ----------
        measure : str or callable
            A name from ``docs/measures.md``, the name of an extra column, or a function of
            ``(n_antecedent, n_consequent, n_both, n_rows)``.

        Returns
        -------
        numpy.ndarray
            One value for each rule.

        {rules_example}
        >>> rules.measure("confidence").tolist()
        [1.0, 0.5]
        """
        if isinstance(measure, str) and measure in self.extras:
            return self.extras[measure]
        if callable(measure):
            return compute(measure, self.counts)
        if self.direction:
            return compute_for_amount(measure, self.counts, self.has_negatives)
        counts, entry = self.counts, find_measure(measure)
        if self.n_effective and entry.needs:
            counts = self.evidence.rounded() if entry.needs == WHOLE_ROWS else self.evidence
        return compute(measure, counts, (self.antecedents, self.consequents))

    def order(self, by: MeasureLike | None = None, *, ascending: bool | None = None) -> np.ndarray:
        """Find the order in which :meth:`rank` puts the rules.

        Parameters
        ----------
        {ranking}

        Returns
        -------
        numpy.ndarray
            The positions of the rules, best first.

        {rules_example}
        >>> rules.order("coverage").tolist()
        [1, 0]
        """
        by = "extra_cases" if by is None else by
        values = self.measure(by)
        if values.dtype.kind not in "biuf":
            raise RulekitError(f"The column {by!r} does not hold numbers. Rank by a measure.")
        if ascending is None and isinstance(by, str) and by not in self.extras:
            if self.direction:
                ascending = self.direction < 0 and AMOUNT_MEASURES.get(by, by) != "coverage"
            else:
                ascending = not find_measure(by).larger_is_better
        keys = values * (1.0 if ascending else -1.0)
        sizes = self.n_antecedent if self.direction else self.n_both
        return np.lexsort((self.antecedents.lengths, -sizes, keys))

    def rank(self, by: MeasureLike | None = None, *, ascending: bool | None = None) -> Self:
        """Sort best first. Ties go to more hits, then fewer conditions, then the earlier rule.

        Parameters
        ----------
        {ranking}

        Returns
        -------
        RuleSet
            The same rules in the new order, with those whose measure is NaN last.

        {rules_example}
        >>> rules.rank("coverage").texts()
        ['IF tea THEN jam', 'IF jam THEN tea']
        """
        return self[self.order(by, ascending=ascending)]

    def with_extras(self, **columns: np.ndarray) -> Self:
        """Add columns, which :meth:`to_frame` shows and selection keeps.

        Parameters
        ----------
        **columns : array-like
            One value for each rule. A column named ``added_*`` or ``cumulative_*`` describes the
            rules as a list, and a selection that changes the rules above one drops it.

        Returns
        -------
        RuleSet
            The same rules, with these columns too.

        {rules_example}
        >>> rules.with_extras(owner=np.array(["shop", "web"]))[1].to_frame()["owner"].tolist()
        ['web']
        """
        arrays = {name: np.asarray(values) for name, values in columns.items()}
        for name, values in arrays.items():
            if values.shape != (len(self),):
                raise RulekitError(f"{name} needs one value for each of the {len(self):,} rules.")
        return replace(self, extras={**self.extras, **arrays})

    def texts(self) -> list[str]:
        """Write each rule as a line of text, which ``parse_rules`` can read back.

        Returns
        -------
        list of str

        {rules_example}
        >>> rules.texts()
        ['IF jam THEN tea', 'IF tea THEN jam']
        """
        ifs, thens = (texts.to_pylist() for texts in self.side_texts())
        thens = ["" if then == ALWAYS else f" THEN {then}" for then in thens]  # only in a text file
        return [f"IF {left}{right}" for left, right in zip(ifs, thens, strict=True)]

    def side_texts(self) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        """Write the antecedents and the consequents as Arrow text."""
        ifs = side_text(self.vocabulary, self.antecedents)
        return ifs, side_text(self.vocabulary, self.consequents, self.direction)

    def to_frame(self, measures: Measures = ()) -> pd.DataFrame:
        """Make a table of the rules.

        Parameters
        ----------
        measures : str, callable, or a list or dict of them, optional
            More columns, each as for :meth:`measure`.

        Returns
        -------
        pandas.DataFrame
            A row for each rule: its text, its counts, the usual measures and any extra columns.
            For an amount the measures are coverage, mean, overall_mean, excess and lift.

        {rules_example}
        >>> rules.to_frame().columns.tolist()[:5]
        ['antecedent', 'consequent', 'source', 'length', 'n_antecedent']
        """
        names = list(AMOUNT_MEASURES if self.direction else _USUAL_MEASURES)
        usual = thread_map(self.measure, names, None if len(self) > _RULES_FOR_THREADS else 1)
        ifs, thens = self.side_texts()
        columns = {
            "antecedent": text_column(ifs),
            "consequent": text_column(thens),
            "source": text_column(pa.array(SOURCES, pa.large_string()).take(self.source)),
            "length": self.antecedents.lengths,
            "n_antecedent": self.n_antecedent.copy(),
            "n_consequent": self.n_consequent.copy(),
            "n_both": self.n_both.copy(),
            "n_rows": np.full(len(self), self.n_rows),
            **dict(zip(names, usual, strict=True)),
            **{name: values.copy() for name, values in self.extras.items()},
            **{name: np.array(self.measure(how)) for name, how in named_measures(measures).items()},
        }
        return pd.DataFrame(columns, copy=False)

    def __repr__(self) -> str:
        if not len(self):
            return printable(self._headline())
        shown = main_columns(self[:10])
        for side in ("antecedent", "consequent"):
            shown[side] = shown[side].map(printable)
        return f"{self._headline()}\n{shown.to_string(float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = main_columns(self[:20]).to_html(float_format="{:.3f}".format)
        return for_notebook(f"<p>{escape(self._headline())}</p>{table if len(self) else ''}")

    def _headline(self) -> str:
        text = f"RuleSet of {counted(len(self), 'rule')} on {size_text(self)}"
        return f"{text}. {self.reason}" if self.reason and not len(self) else text


def main_columns(rules: BaseRules) -> pd.DataFrame:
    """Give the columns of the rules' frame that fit on a screen."""
    figures = _SHOWN_FOR_AMOUNTS if rules.direction else _SHOWN
    return rules.to_frame()[["antecedent", "consequent", *figures]]


def size_text(rules: BaseRules) -> str:
    """Say what the rules were counted on. A sum of weights is no number of rows."""
    if rules.n_effective:
        return f"a total weight of {rules.n_rows:,.10g} ({rules.n_effective:,.0f} effective rows)"
    return f"{rules.n_rows:,.12g} rows"


AnyRules = TypeVar("AnyRules", bound=BaseRules)
