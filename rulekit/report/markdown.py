"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from rulekit.core.markup import printable_lines
from rulekit.report import content as c

# Only what could start markup is escaped, so that "age < 30" still reads well in the source.
_MARKUP = re.compile(
    r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|<(?![ =])|&(?=[\w#])|:(?=//)|(?<=www)\."
)
_BLOCK_START = re.compile(r"^(\s*\d*)([-+>=]|(?<=\d)[.)](?= |$))")


def escape(text: str) -> str:
    r"""Keep text from being read as Markdown, HTML or a formula.

    >>> print(escape("a|b <script> $x$ and age_now < 30"))
    a\|b \<script> \$x\$ and age_now < 30
    """
    return "<br>".join(_MARKUP.sub(r"\\\g<0>", line) for line in printable_lines(text))


def render_markdown(report: c.Report, chart_files: dict[str, str]) -> str:
    """Write the report. ``chart_files`` says, by name, where each chart is.

    >>> print(render_markdown(c.Report("Rules", "9 rows", []), {}))
    # Rules
    <BLANKLINE>
    9 rows
    """
    parts = [f"# {escape(report.title)}", _line(report.subtitle)]
    for section in report.sections:
        parts.append(f"## {escape(section.title)}")
        parts += [text for block in section.blocks for text in _block(block, chart_files)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\\2", escape(text))


def _block(block: c.Block, chart_files: dict[str, str]) -> Iterator[str]:
    match block:
        case c.Paragraph() if block.is_shown:
            text = _line(block.text)
            yield {"warning": f"> {text}", "lead": f"**{text.strip()}**"}.get(block.tone, text)
        case c.Bullets():
            yield "\n".join(f"- {_line(item)}" for item in block.items)
        case c.RuleTable():
            yield from _block(block.leaders, chart_files)
        case c.Table():
            block = block.filled()
            sides = ["--:" if numeric else ":--" for numeric in block.numeric]
            header, *rows = ([escape(str(x)) for x in row] for row in (block.header, *block.rows))
            yield "\n".join(f"| {' | '.join(row)} |" for row in (header, sides, *rows))
            yield _line(block.caption)
        case c.Chart():
            yield f"![{block.name} chart]({quote(chart_files[block.name])})"
            yield _line(block.caption)
