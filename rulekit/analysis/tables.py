"""A table with a target, made ready for the pipeline."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rulekit.analysis.periods import DateColumn, Timeline
from rulekit.analysis.rehearsals import start_compiling
from rulekit.analysis.rows import Accounts, name_columns
from rulekit.analysis.settings import FOR_BASKETS, Settings
from rulekit.analysis.table_facts import column_table, giveaways, interval_table
from rulekit.analysis.table_moves import TableMoves
from rulekit.analysis.table_search import (
    MOST_VALUES,
    USUAL_LENGTH,
    cut_for_mining,
    mine_table,
)
from rulekit.core.errors import RulekitError, listed
from rulekit.core.frames import as_frame, is_table
from rulekit.core.notices import counted, notify
from rulekit.core.partitions import Partitions, is_dask
from rulekit.core.ragged import firsts, number_rows
from rulekit.core.sampling import sample_positions
from rulekit.discretize.binning import cut_columns
from rulekit.discretize.coding import Coding, code_table
from rulekit.discretize.targets import find_target
from rulekit.interest.holdout import choose_holdout
from rulekit.interest.ladder import Shortlist, choose_ladder
from rulekit.interest.ledger import times
from rulekit.interest.redundancy import other_source_overlap
from rulekit.interest.tradeoff import ranks_within
from rulekit.interest.units import Units, find_units, number_units, units_of
from rulekit.interest.validation import Evidence, capped
from rulekit.models.overfitting import diagnose
from rulekit.report.findings import Thresholds
from rulekit.rules.own import table_rules
from rulekit.rules.ruleset import OWN, TREE, RuleSet
from rulekit.table.coded import parsed_once
from rulekit.table.columns import CategoricalColumn, Column, Condition, NumericColumn
from rulekit.table.date_parts import date_parts
from rulekit.table.labelled import label_rows
from rulekit.table.roles import attribute_roles
from rulekit.trees.fit import fit_coded
from rulekit.trees.settings import FOR_RULES

_ROWS_FOR_DIAGNOSIS = 25_000
_SEEDS = 15  # mined rules of each breadth that a ladder starts from


class TableStudy:
    """See :class:`rulekit.analysis.study.Study`."""

    def __init__(self, data: Any, settings: Settings) -> None:
        self.settings = settings
        table, named = self._interpret(data)
        start_compiling()
        self.table, target = table, self.target

        sample, is_whole = self.accounts.sample(table)
        parsed = parsed_once(sample, [*self.roles.columns, target.column], keep_rest=True)
        self.frame = self.accounts.with_outcome(parsed)
        if unknown := len(sample) - len(self.frame):
            rows = counted(unknown, "row") if is_whole else "the rows"
            notify(f"Left out {rows} with no {target.name!r}.")
        y = target.codes(self.frame)
        self.classes = self._classes_of_interest(np.bincount(y, minlength=target.n_classes))
        self.wanted = [target.conditions[k] for k in self.classes]

        known = target.codes(parsed) < target.n_classes if unknown else np.ones(len(y), bool)
        self.timeline = Timeline(sample[self.time][known]) if "time" in named else None
        self.units = self._find_units(named, y, sample.index[known])
        is_held = choose_holdout(
            y,
            y >= 0 if target.direction else y == self.classes[-2:][0],
            self.frame[named["holdout"][0]].to_numpy() if "holdout" in named else settings.holdout,
            settings.seed,
            self.units,
            self.timeline.times if self.timeline else None,
        )
        weights = self.units.weights if self.units and self.units.weights.min() < 1 else None
        self.coding = self._code(y, is_held, weights)
        self.coded = replace(self.coding.table, y=y)
        self.explored = self.coded.take(np.flatnonzero(~is_held))
        ledger = self.accounts.ledger(self.frame, self.coded)
        outcome_price = np.log(max(len(target.conditions) / 2, 1))
        self.evidence = Evidence(
            ledger,
            is_held,
            self.coded.price,
            outcome_price,
            weights,
            target.direction,
            "time" in named,
        )
        self.ledgers = (
            Partitions([ledger]) if is_whole else Partitions.of(table).map(self.accounts.ledger)
        )

    def _interpret(self, data: Any) -> tuple[Any, dict[str, list[Hashable]]]:
        """Decide what each column is: the target, one that an option names, or an attribute."""
        settings = self.settings
        if not (is_table(data) or is_dask(data) or isinstance(data, np.ndarray)):
            raise RulekitError(
                "A target is a column of a table, and this is not one. Read a file with "
                "read_table(), or collect() a lazy frame; for baskets, leave the target out and "
                "name an item with positive."
            )
        settings.refuse("to a table with a target", *FOR_BASKETS)
        table = data if is_dask(data) else as_frame(data)
        if not is_dask(table) and table.empty:
            raise RulekitError("The table is empty. It needs a header and some rows.")
        attrs = getattr(table, "attrs", {})
        self.source, self.notices = attrs.get("source"), list(attrs.get("notices", ()))
        kinds = {"numeric": settings.numeric, "categorical": settings.categorical}
        self.target = find_target(
            table, settings.target, settings.target_bins, settings.positive, **kinds
        )
        if self.target.direction:
            settings.refuse("to an amount", "min_confidence")
        if self.target.direction < 0:
            settings.refuse("to low amounts", "benefit", "cost")
        table, named = name_columns(table, settings)
        for option in ("group", "time"):
            if self.target.name in named.get(option, ()):
                raise RulekitError(f"{option}= (--{option}) names the target. Name another column.")
        self.accounts = Accounts.of(table, self.target, named, settings)
        # The time is an attribute too, so that what has changed can be reported as history.
        others = [name for option in named.keys() - {"time"} for name in named[option]]
        self.roles = attribute_roles(
            table,
            [self.target.name, *others],
            ignore=settings.ignore,
            missing=settings.missing,
            **kinds,
        )
        self.time = named.get("time", [None])[0]
        return table, named

    def _classes_of_interest(self, totals: np.ndarray) -> list[int]:
        if np.count_nonzero(totals) < 2:
            raise RulekitError(
                "All rows fall in one class of the target. Rules need more than one."
            )
        if self.target.direction:
            return [0]
        if self.settings.positive is not None:
            return [self.target.code_of(self.settings.positive)]
        if len(totals) == 2:
            # In a tie the later class, which is "yes", 1 or True.
            return [int(totals[1] <= totals[0])]
        self.settings.refuse("to several classes", "budget", remedy="Name one with positive=.")
        return np.argsort(totals, kind="stable").tolist()

    def _find_units(
        self, named: dict[str, list[Hashable]], y: np.ndarray, index: pd.Index
    ) -> Units | None:
        frame, outcome = self.frame, y
        if self.target.direction:
            outcome = capped(self.target.amounts(frame))
        if "group" in named:
            ids = np.column_stack([number_units(frame[name].to_numpy()) for name in named["group"]])
            return units_of(number_rows(ids), outcome, " and ".join(map(str, named["group"])))
        if self.settings.group is False:
            return None
        # The rows that one line of counts stands for are no copies, so each line is seen once.
        lines = pd.factorize(index)[0] if "counts" in named else None
        once = slice(None) if lines is None else firsts(lines)
        frame = frame.iloc[once]
        values = {
            c.name: (c.values if isinstance(c, NumericColumn) else c.codes)(frame[c.name])
            for c in self.roles.columns
        }
        # Rules cannot name the values of a column that are mostly rare, such as households.
        unnamed = [
            c.name
            for c in self.roles.columns
            if isinstance(c, CategoricalColumn) and np.mean(values[c.name] == c.rare_code) > 0.5
        ]
        values = {name: own for name, own in values.items() if name not in unnamed}
        left_out = {name: frame[name].to_numpy() for name in (*self.roles.left_out, *unnamed)}
        if units := find_units(values, left_out, outcome[once]):
            if lines is not None:
                units = units_of(units.numbers[lines], outcome, listed(units.columns))
            notify(f"{units.description} group= (--group) names another grouping.")
        return units

    def _code(self, y: np.ndarray, is_held: np.ndarray, weights: np.ndarray | None) -> Coding:
        """Code all rows, with edges and counts from the exploration rows alone."""
        columns = list(self.roles.columns)
        for column in self.roles.columns:
            for part, raw in date_parts(column, self.frame):
                self.frame[part.name] = raw
                columns.append(part)
        data = label_rows(self.frame, self.target, weights, scaled=False)
        data = replace(data, parts=data.parts.map(lambda rows: rows.only(~is_held)))
        cuts = None
        if (chosen := self.settings.discretizer) is not None:
            own = [c for c in self.roles.columns if isinstance(c, NumericColumn)]
            fitted = cut_columns(self.frame, own, chosen, y, times(weights, ~is_held))
            cuts = {c.name: c.cuts for c in fitted if isinstance(c, NumericColumn)}
        return code_table(data, columns, cuts=cuts)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns as they are cut for the miner."""
        return cut_for_mining(self.coding, self.explored)

    @cached_property
    def tree(self) -> Any:
        return replace(fit_coded(self.coding, self.target).tree(), origin=self.source)

    def search(self) -> tuple[RuleSet, Thresholds]:
        mined, thresholds = mine_table(self.explored, self.columns, self.target, self.settings)
        # The tree is counted in evidence, and the miner in rows.
        nodes = replace(self.tree.node_rules(), n_rows=mined.n_rows)
        nodes = nodes[nodes.antecedents.lengths <= (self.settings.max_length or np.inf)]
        amounts = self.evidence.ledger.amounts
        rules = replace(
            mined.union(nodes),
            has_target=True,
            has_negatives=amounts is not None and amounts.min() < 0,
        )
        return self.evidence.ledger.count(rules, self.evidence.exploration), thresholds

    def own_rules(self) -> RuleSet | None:
        if self.settings.rules is None:
            return None
        outcome = self.wanted[0] if len(self.wanted) == 1 else None
        rules = table_rules(
            self.settings.rules, self.table, self.target, outcome, self.roles.columns
        )
        if _has(rules, lambda condition: condition.name == self.target.name).any():
            raise RulekitError(
                f"One of your rules has a condition on the target, {self.target.name!r}, so it "
                "would predict the target from itself. Take that condition out."
            )
        return rules

    def shortlists(self, rules: RuleSet, budget: float | None) -> list[Shortlist]:
        longest = self.settings.max_length or USUAL_LENGTH
        moves = TableMoves(self.coded, longest)

        def allowed(own: RuleSet) -> np.ndarray:
            unfit = _has(own, lambda c: len(c.values) > MOST_VALUES) | self.is_past(own)
            return self.settings.allows(own) & (own.antecedents.lengths <= longest) & ~unfit

        rules = rules[_promising(rules)]
        return [choose_ladder(rules, k, self.evidence, moves, allowed, budget) for k in self.wanted]

    def is_past(self, rules: RuleSet) -> np.ndarray:
        lapsed = [column.has_lapsed(rules, self.evidence) for column in self._dates]
        return np.any([_has(rules, self._has_ended), *lapsed], axis=0)

    def _has_ended(self, condition: Condition) -> bool:
        has_end = condition.interval is not None and condition.interval[1] < np.inf
        if condition.name == self.time:
            return has_end or bool(condition.values)
        if not (has_end and getattr(condition.column, "dates", False)):
            return False
        # The latest rows go on falling in a range of another date, such as that of birth.
        return not (self.timeline and self.timeline.goes_on(self.evidence.ledger.bits([condition])))

    @cached_property
    def _dates(self) -> list[DateColumn]:
        dated = [c for c in self.roles.columns if isinstance(c, NumericColumn) and c.dates]
        return [DateColumn(column, self.frame) for column in dated]

    def extras(self, rules: RuleSet) -> dict[str, np.ndarray]:
        return {"other_source_overlap": other_source_overlap(rules, self.evidence)}

    def describe(self) -> dict[str, Any]:
        rows = np.flatnonzero(~self.evidence.is_held)
        rows = rows[sample_positions(len(rows), _ROWS_FOR_DIAGNOSIS, self.settings.seed)]
        columns, seed = self.roles.columns, self.settings.seed
        few = self.frame[[column.name for column in (*columns, self.target)]].take(rows)
        return {
            "target": self.target.name,
            "tree": self.tree,
            "diagnose": None
            if self.target.direction
            else partial(diagnose, few, columns, self.target, FOR_RULES, seed=seed),
            "columns": column_table(self.columns, self.roles.left_out),
            "intervals": interval_table(self.columns, self.target, self.ledgers),
            "giveaways": giveaways(self.columns, self.coding, self.explored, self.target),
        }


def _promising(rules: RuleSet) -> np.ndarray:
    """Mark the rules to start a ladder from, narrow to broad; its own search finds the rest."""
    sizes, groups = np.maximum(rules.n_antecedent, 1e-12), rules.consequents.groups()
    excess, marked = (rules.direction or 1) * rules.counts.excess, rules.source & (TREE | OWN) > 0
    for power in (0.75, 0.5, 0):
        marked |= ranks_within(groups, np.argsort(-excess / sizes**power, kind="stable")) <= _SEEDS
    return marked


def _has(rules: RuleSet, test: Callable[[Any], bool]) -> np.ndarray:
    """Mark the rules with a condition that passes the test."""
    lefts = rules.antecedents
    passes = np.array([test(condition) for condition in rules.vocabulary.entries], bool)
    return np.bincount(lefts.owners, passes[lefts.ids], len(rules)) > 0
