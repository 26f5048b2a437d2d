"""The grammar of rules as text: rulekit's own form, and plain SQL conditions.

    rule   = [IF] either [THEN either]
    either = all {OR all}
    all    = unit {AND unit}
    unit   = NOT unit | "(" either ")" | test

SQLGlot is not used, as it cannot read bare names such as ``Contract = Two year``.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from rulekit.core.errors import RulekitError
from rulekit.table.quoting import (
    COMMENT,
    EDGE,
    ITEM,
    MEMBER,
    NAME,
    OPERATOR,
    TYPED_DATE,
    VALUE,
    Syntax,
)
from rulekit.table.target import DIRECTIONS

_QUOTED = "|".join(f"{mark}(?:[^{mark}]|{mark}{mark})*+{mark}" for mark in "\"'`")
_LINE_END = rf"(?:{COMMENT}[^\r\n]*)?(?:[\r\n]|\Z)"
_GAP = r"(?:\s|#[^\r\n]*+)*+"  # blank lines and comments
_THEN_NO_TEST = r"(?=\s*(?:\)|or\s|and\s|then\s|#|[\r\n]|\Z))"
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_DEPTH = 50


@dataclass(frozen=True)
class Word:
    """A name or a value, and where it stands."""

    text: str
    source: str
    start: int

    def error(self, problem: object) -> RulekitError:
        line, before = self.source.count("\n", 0, self.start) + 1, self.source[: self.start]
        rest = self.source[self.start :][:30].partition("\n")[0]
        place = f"line {line}, character {self.start - before.rfind(chr(10))}"
        return RulekitError(
            f"In the rules, {place} ({repr(rest) if rest else 'its end'}): {problem}"
        )

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Point at this word in any error."""
        try:
            yield
        except RulekitError as error:
            raise self.error(error) from None


@dataclass(frozen=True)
class Clause:
    """One condition as it was written, before its names are looked up."""

    name: Word
    operator: str  # "in", a comparison, "high" or "low"; nothing for an item or a bare flag
    values: tuple[Word, ...] = ()
    negated: bool = False  # of "in": any value but these
    missing: bool = False  # it holds for a missing value too
    codes: tuple[Word, ...] = ()  # numbers that stand for a missing value
    upper: "Clause | None" = None  # the other end of a range


Side = list[Clause]


def parse(text: str, of_items: bool) -> list[tuple[Side, Side | None]]:
    """Read a rule from each line. The consequent is None where there is no THEN.

    >>> [(tests, then)] = parse("age BETWEEN 18 AND 30 and plan <> 'plus'  # young", False)
    >>> [(test.name.text, test.operator, test.negated) for test in tests], then
    ([('age', '>=', False), ('plan', 'in', True)], None)
    """
    return list(_Parser(text, of_items).rules())


@dataclass
class _Parser:
    text: str
    of_items: bool
    at: int = 0

    def rules(self) -> Iterator[tuple[Side, Side | None]]:
        while self.take(_GAP) and self.at < len(self.text):
            self.take(f"(?:if|where){EDGE}")
            antecedent = self.either(0)
            consequent = self.either(0) if self.joins("then") else None
            self.expect(_LINE_END, "AND, THEN or the end of the line")
            yield antecedent, consequent

    def either(self, depth: int) -> Side:
        tests = self.all(depth)
        while self.joins("or"):
            place = self.here()
            if len(tests) == 1 and self.take(f"missing{_THEN_NO_TEST}"):
                tests = [replace(tests[0], missing=True)]
            elif len(tests) == 1 and (code := self.take(rf"-?\d[-+\d.e: ]*?{_THEN_NO_TEST}")):
                tests = [replace(tests[0], codes=(*tests[0].codes, replace(place, text=code[0])))]
                if not (tests[0].missing or tests[0].codes[1:]):
                    raise place.error("Name the column again, or list its values with IN.")
            else:
                tests = [_either(tests, self.all(depth), place)]
        return tests

    def all(self, depth: int) -> Side:
        tests = self.unit(depth)
        while self.joins("and"):
            tests += self.unit(depth)
        return tests

    def unit(self, depth: int) -> Side:
        place = self.here()
        if depth > _MOST_DEPTH:
            raise place.error("The brackets are nested too deeply.")
        if self.take(r"\(always\)"):
            return []
        if self.take(f"not{EDGE}"):
            return [_opposite(self.unit(depth + 1), place)]
        if self.take(r"\(\s*"):
            tests = self.either(depth + 1)
            self.expect(r"\s*\)", "a closing bracket")
            return tests
        if self.of_items:
            return [self.item()]
        test = self.test()
        return [replace(test, codes=(self.word(NAME),)) if self.take(r"except\s") else test]

    def item(self) -> Clause:
        item = self.word(ITEM)
        self.take(r"(?:<>|!=|>)\s*0|(?:=|is)\s*(?:1|true)")  # SQL for a one-hot column
        return Clause(item, "")

    def test(self) -> Clause:
        name = self.word(NAME)
        if found := self.take(r"is\s+(high|low)\b"):
            return Clause(name, found[1].lower())
        if found := self.take(r"is\s+(not\s+)?(?:null|missing)\b"):
            return Clause(name, "in", negated=bool(found[1]), missing=not found[1])
        if found := self.take(r"is\s+(not\s+)?(true|false)\b"):
            value = replace(name, text=found[2], start=found.start(2))
            return Clause(name, "in", (value,), bool(found[1]), bool(found[1]))
        if found := self.take(r"(not\s+)?in\s*([({])\s*"):
            values = [self.word(MEMBER)]
            while self.take(r",\s*"):
                values.append(self.word(MEMBER))
            self.expect(r"\s*}" if found[2] == "{" else r"\s*\)", "a comma or a closing bracket")
            return Clause(name, "in", tuple(values), bool(found[1]))
        if self.take(r"between\s"):
            low = self.word(NAME)
            self.expect(f"and{EDGE}", "AND")
            return Clause(name, ">=", (low,), upper=Clause(name, "<=", (self.word(NAME),)))
        if not (found := self.take(OPERATOR)):
            return Clause(name, "")
        if found[0] not in _OPPOSITES:
            return Clause(name, "in", (self.word(VALUE),), found[0] in ("!=", "<>"))
        second = self.word(NAME)
        if not (other := self.take(r"[<>]=?")):
            return Clause(name, found[0], (second,))
        upper = Clause(second, other[0], (self.word(NAME),))
        return Clause(second, mirrored(found[0]), (name,), upper=upper)

    def word(self, syntax: Syntax) -> Word:
        self.take(TYPED_DATE if syntax is not ITEM else "")
        place = self.here()
        if found := self.take(_QUOTED):
            mark = found[0][0]
            return replace(place, text=found[0][1:-1].replace(mark * 2, mark))
        if self.take("[\"'`]"):
            raise place.error("This quote is never closed.")
        self.at = syntax.bare_end(self.text, place.start)
        if not (text := self.text[place.start : self.at].strip()):
            raise place.error("A name or a value is missing here.")
        return replace(place, text=text)

    def here(self) -> Word:
        self.take("")
        return Word("", self.text, self.at)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past the pattern, if it comes next on this line."""
        while (next_ := self.text[self.at : self.at + 1]).isspace() and next_ not in "\r\n":
            self.at += 1
        if found := re.compile(pattern, re.I).match(self.text, self.at):
            self.at = found.end()
        return found

    def joins(self, keyword: str) -> bool:
        """Move past a keyword, before or after which the rule may go on to another line."""
        return bool(self.take(rf"{_GAP}{keyword}{EDGE}\s*"))

    def expect(self, pattern: str, wanted: str) -> None:
        if not self.take(pattern):
            raise self.here().error(
                f"Expected {wanted}. A condition has the form of age < 30, plan = basic, "
                "plan in {a, b} or age is missing. Put an odd name or value in double quotes."
            )


def mirrored(operator: str) -> str:
    return operator.translate(str.maketrans("<>", "><"))


def _either(one: Side, other: Side, place: Word) -> Clause:
    if len(one) == len(other) == 1 and one[0].name.text == other[0].name.text:
        for a, b in (one + other, other + one):
            is_list = (b.operator, b.negated) == ("in", False)
            if is_list and (not b.values or (a.operator, a.negated) == ("in", False)):
                return replace(a, values=a.values + b.values, missing=a.missing or b.missing)
    raise place.error(
        "OR can only list the values of one column, or add that it is missing. Write other "
        "alternatives as rules of their own."
    )


def _opposite(tests: Side, place: Word) -> Clause:
    """As in SQL, a missing value meets neither a comparison nor its opposite."""
    if len(tests) != 1 or tests[0].upper or tests[0].operator in DIRECTIONS:
        raise place.error("NOT can only stand before a single comparison or list.")
    (test,) = tests
    if test.operator in _OPPOSITES:
        return replace(test, operator=_OPPOSITES[test.operator], missing=False)
    is_present = test.operator == "in" and test.negated and not test.values and not test.missing
    return replace(test, negated=not test.negated, missing=is_present)
