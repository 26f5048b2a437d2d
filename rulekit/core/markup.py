"""Keeping users' text as text where it is shown."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""Spell out the characters that would steer a terminal or break a table's line.

    >>> print(printable("two\nlines \x1b[31m"))
    two\nlines \x1b[31m
    """
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_notebook(html: str) -> str:
    """Keep a notebook from reading ``$x$`` in this HTML as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def printable_lines(text: str) -> list[str]:
    r"""Split text at its line breaks, and make each line :func:`printable`.

    >>> printable_lines("one\r\ntwo\a")
    ['one', 'two\\x07']
    """
    return list(map(printable, text.replace("\r\n", "\n").split("\n")))
