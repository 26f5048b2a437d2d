"""How the rules were found and tested, and what the terms mean."""

from rulekit.discretize.binning import SAMPLE_ROWS
from rulekit.interest.validation import ALPHA, BROAD_RECALL
from rulekit.report.content import Bullets, Paragraph, Section
from rulekit.report.findings import Procedure
from rulekit.report.phrases import Wording, counted, percent, whole

_CLASSES = 6


def settings(words: Wording) -> Section:
    row, method = words.row, words.found.method
    lines = [] if method is None else [_thresholds(words, method), *_steps(words, method)]
    lines += [
        f"Verdicts: a confirmed rule is broad if it finds at least {BROAD_RECALL:.0%} of all "
        "cases, and otherwise niche but confirmed. Unconfirmed means unproven, not false.",
        f"A rule shows what goes together, not what causes what. Acting on a {row} may not change "
        "it.",
    ]
    terms = Paragraph(
        f"Terms. A case is a {row} where THEN holds. A rule covers the {row}s where IF holds, and "
        f"its hits are the cases among them. Support is hits over all {row}s. Confidence is hits "
        f"over {row}s covered. Lift is confidence over the overall rate. Extra cases are the hits "
        "beyond what that rate would give."
    )
    return Section("Method and settings", [Bullets(lines), terms])


def _thresholds(words: Wording, method: Procedure) -> str:
    thresholds = method.thresholds
    if thresholds.min_support is None:
        counts = [f"{whole(n)} for {name}" for name, n in thresholds.min_counts.items()]
        counts = counts if len(counts) <= _CLASSES else [*counts[:_CLASSES], "and so on"]
        text = (
            f"Thresholds picked from the data: the minimum support, in hits among the "
            f"{counted(method.n_exploration, words.row)} searched, is {', '.join(counts)}"
        )
    else:
        text = f"Thresholds: a minimum support of {percent(thresholds.min_support)}, as you asked"
    if thresholds.min_confidence is not None:
        text += f"; a minimum confidence of {percent(thresholds.min_confidence)}"
    part = "item" if words.in_baskets else "condition"
    longest = counted(thresholds.max_length, part)
    return f"{text}. Association rules have lift above 1 and up to {longest}."


def _steps(words: Wording, method: Procedure) -> list[str]:
    row, rules = words.row, words.found.rules
    lines = [f"The search found {counted(method.n_found, 'rule')}."]
    if len(rules) < method.n_found:
        lines[0] += (
            f" The report keeps {whole(len(rules))}. The others did not beat a simpler rule, "
            "repeated or mirrored another, missed a threshold or were the weakest of too many."
        )
    if method.sampled:
        what = "Association rules" if words.in_baskets else "The miner's cuts and its rules"
        lines.append(
            f"{what} come from a sample of {counted(method.n_exploration, row)}. Counts are exact."
        )
    if words.found.tree is not None and method.n_exploration > SAMPLE_ROWS:
        lines.append(
            f"Candidates for cuts come from a sample of {counted(SAMPLE_ROWS, row)}; the classes "
            "on either side of each are counted exactly."
        )
    confirmed = f"{whole(words.confirmed.sum())} confirmed at a one-sided {ALPHA:.1%}"
    lines.append(
        f"{counted(method.n_held, row)} were held out before the search (seed {method.seed}). "
        f"{confirmed}. Figures count all {row}s unless they say held-out."
    )
    return lines
