"""The tree, and its rules beside the miner's."""

from collections.abc import Iterator

import numpy as np

from rulekit.interest.redundancy import COUNTERPART
from rulekit.report.content import Block, Bullets, Listing, Paragraph, Section, Table
from rulekit.report.findings import Outcome
from rulekit.report.phrases import Wording, counted, number, times, whole
from rulekit.rules.ruleset import ASSOCIATION, TREE

_PAIRS = 5
_TREE_LINES = 45


def side_by_side(words: Wording) -> Section | None:
    if words.found.tree is None or not words.featured:
        return None
    blocks = [block for outcome in words.featured for block in _compare(words, outcome)]
    return Section("Tree rules against association rules", blocks)


def _compare(words: Wording, outcome: Outcome) -> Iterator[Block]:
    rules, own = words.found.rules, outcome.tradeoff.positions
    own = own[rules.measure("extra_cases")[own] > 0]
    leaves, mined = (own[rules.source[own] & source > 0] for source in (TREE, ASSOCIATION))

    def cells(positions: np.ndarray, place: int) -> list:
        if place >= len(positions):
            return ["", "", ""]
        rule = words.rule(positions[place])
        mark = "" if words.confirmed[positions[place]] else " (unconfirmed)"
        return [rule["antecedent"] + mark, number(rule["lift"], times), number(rule["extra_cases"])]

    yield Table(
        ["Tree rule", "Lift", "Extra", "Association rule", "Lift", "Extra"],
        [
            cells(leaves, i) + cells(mined, i)
            for i in range(min(max(len(leaves), len(mined)), _PAIRS))
        ],
        f"The best rules for {outcome.text} from each source, by extra cases.",
    )
    on_frontier = np.bincount(rules.source[outcome.tradeoff.frontier], minlength=4)
    yield Bullets(
        [
            f"Of the {counted(on_frontier.sum(), 'rule')} on the frontier, {on_frontier[TREE]} "
            f"came from the tree alone, {on_frontier[ASSOCIATION]} from the miner alone and "
            f"{on_frontier[TREE | ASSOCIATION]} from both.",
            _missed(words, leaves, "tree", "miner"),
            _missed(words, mined, "miner", "tree"),
        ]
    )


def _missed(words: Wording, own: np.ndarray, finder: str, other: str) -> str:
    alone = own[words.found.rules.extras["other_source_overlap"][own] < COUNTERPART]
    alone = alone[words.confirmed[alone]]
    if not len(alone):
        return f"The {finder} found no confirmed rule that the {other} missed."
    rule = words.rule(alone[0])
    return (
        f"The {finder} found {counted(len(alone), 'confirmed rule')} that the {other} missed (no "
        f"rule of the {other}'s overlaps by half). The best: IF {rule['antecedent']}, with lift "
        f"{times(rule['lift'])} and {whole(rule['extra_cases'])} extra cases."
    )


def tree(words: Wording) -> Section | None:
    found = words.found
    if found.tree is None or found.method is None or found.overfitting is None:
        return None
    depth, text = None, found.tree.to_text()
    for shallower in range(5, 0, -1):
        if text.count("\n") >= _TREE_LINES:
            depth, text = shallower, found.tree.to_text(max_depth=shallower)
    intro = (
        f"The pruned entropy tree has {counted(found.tree.n_leaves_, 'leaf', 'leaves')}. It was "
        f"grown on {counted(found.method.n_exploration, 'row')}, and the counts here are of those."
    )
    if depth is not None:
        intro += f" It is shown to depth {depth}."
    if not words.confirmed[found.rules.source & TREE > 0].any():
        intro += " None of its rules is confirmed."
    verdict = found.overfitting.verdict
    if found.overfitting.n_rows < found.method.n_exploration:
        verdict += (
            f" These figures come from a sample of {counted(found.overfitting.n_rows, 'row')}."
        )
    return Section("Tree", [Paragraph(intro), Listing(text), Paragraph(verdict)])
