"""Where a name or a value ends in a rule's text, and quoting those that would end too soon.

The printer and the parser share these patterns, so that whatever is printed reads back.
"""

import re
from typing import Any, NamedTuple

EDGE = r"""(?![^\s("'`])"""  # the end of a keyword
COMMENT = r"(?<!\S)#(?!\S)"
TYPED_DATE = r"(?:date|timestamp)\s*(?=')"
OPERATOR = r"<=|>=|<>|!=|==?|<|>"

_BREAK = rf"(?<![^\s)])(?:and|or|then){EDGE}|[\r\n]|{COMMENT}|\Z"
_TEST = (
    rf"{OPERATOR}|\s(?:is\s+(?:not\s+)?(?:null|missing|high|low|true|false)\b"
    r"|(?:not\s+)?(?:in\s*[({]|between\s|like\s)|except\s)"
)
_LIKE_A_TEST = rf"\s(?:{OPERATOR})\s"
_LIKE_A_RULE = rf"^(?:[(#]|(?:if|not|where){EDGE})"


class Syntax(NamedTuple):
    """How one kind of text, such as a name or an item, is written in a rule."""

    end: re.Pattern[str]  # what ends it, unless it is quoted
    misleading: re.Pattern[str]  # what else calls for quotes

    @classmethod
    def of(cls, end: str, misleading: str) -> "Syntax":
        always = r"""^["'`\s]|\s\Z|^\Z"""
        return cls(re.compile(end, re.I), re.compile(f"{always}|{misleading}", re.I))

    def bare_end(self, text: str, start: int) -> int:
        """Find where unquoted text ends: at ``end``, or at a bracket that it did not open."""
        found, depth = self.end.search(text, start), 0
        stop = found.start() if found else len(text)
        for bracket in re.finditer("[()]", text[start:stop]):
            depth += 1 if bracket[0] == "(" else -1
            if depth < 0:
                return start + bracket.start()
        return stop

    def write(self, thing: Any) -> str:
        """Write a name or a value, in double quotes only if it needs them.

        >>> print(ITEM.write("TEACUP AND SAUCER"), VALUE.write(">50K"), MEMBER.write('12", red'))
        "TEACUP AND SAUCER" >50K "12"", red"
        """
        text = str(thing)
        if self.misleading.search(text) or self.bare_end(f" {text} ", 1) <= len(text):
            return '"' + text.replace('"', '""') + '"'
        return text


NAME = Syntax.of(
    f"{_BREAK}|{_TEST}", rf"{_LIKE_A_RULE}|^{TYPED_DATE}|\s(?:not|between|like|except)\Z"
)
ITEM = Syntax.of(_BREAK, f"{_LIKE_A_RULE}|{_LIKE_A_TEST}")
VALUE = Syntax.of(rf"{_BREAK}|\sexcept\s+-?\d", f"^{TYPED_DATE}|{_LIKE_A_TEST}")
MEMBER = Syntax.of(f"{_BREAK}|[,}}]", f"^{TYPED_DATE}|{_LIKE_A_TEST}")
