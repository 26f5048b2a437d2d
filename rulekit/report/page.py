"""A report as one HTML file that needs nothing else."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from rulekit.core.markup import printable_lines
from rulekit.report import content as c


def render_page(report: c.Report) -> str:
    """Write the page. It reads the same without its script, but for the table of every rule.

    >>> "<h1>&lt;b&gt;</h1>" in render_page(c.Report("<b>", "9 rows", []))
    True
    """
    return _templates().get_template("page.html").render(report=report, FIRST=c.FIRST)


def render_frame(report: c.Report) -> str:
    """Wrap the page for a notebook, whose styles and formulas must not mix with it.

    >>> render_frame(c.Report("Rules", "9 rows", []))[:7]
    '<iframe'
    """
    style = "width: 100%; height: 50rem; border: 1px solid #d5dae0"
    attributes = f'title="Rule report" sandbox="allow-scripts allow-downloads" style="{style}"'
    return f'<iframe {attributes} srcdoc="{escape(render_page(report))}"></iframe>'


def chart_file(chart: c.Chart) -> str:
    """Draw a chart as a file of its own, which needs its styles and a background."""
    style = _templates().get_template("chart.css").render()
    inside = f'<style>{style}</style><rect width="100%" height="100%" fill="#fff"/>'
    return chart.draw().replace(">", f' width="560">{inside}', 1) + "\n"


def _visible(value: object) -> object:
    """Spell out control codes, which a page would hide; keep line breaks."""
    return "\n".join(printable_lines(value)) if type(value) is str else value


def _longest_bar(table: c.Table) -> float:
    cells = (cell for row in table.rows for cell in row if isinstance(cell, c.Number))
    return max([1e-300, *(cell.value for cell in cells if cell.bar and cell.value > 0)])


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("rulekit.report"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(kind=lambda block: type(block).__name__, longest_bar=_longest_bar)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
