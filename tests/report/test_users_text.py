"""Whatever the data says comes out as written, and does nothing."""

from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import rulekit as rk
from rulekit.report import content
from rulekit.report.markdown import render_markdown
from tests.analysis.tables import customers

VALUES = ["<script>alert(1)</script>", "a|b", "[red]", "$x$", "=1+1", "O'Brien", "two\nlines"]
VALUES += ["*b* _i_ `c` ```", "&amp; ![x](y)", "a  b\\"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.text += "\n" * (tag == "br")

    def handle_data(self, data):
        self.text += data


def rendered(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def analysis_with(value):
    table = customers().replace({"monthly": value, "yes": value})
    return rk.analyze(table.rename(columns={"churn": value}), target=value)


@pytest.mark.parametrize("value", VALUES)
def test_every_format_shows_the_text_as_written(value, tmp_path):
    analysis = analysis_with(value)
    analysis.write(tmp_path / "r.html", tmp_path / "r.md")
    rule, then = analysis.rules.texts()[0], analysis.outcomes[0].text
    assert rule.count(value.strip("\\").split("\n")[0]) == 3

    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert rule in page.text
    assert page.tags.count("script") == 3  # the page's own, and two of data

    markdown = rendered((tmp_path / "r.md").read_text("utf-8"))
    assert rule in markdown.text
    assert not {"script", "em", "a"} & set(markdown.tags)
    assert markdown.tags.count("img") == 2

    labels = ElementTree.parse(tmp_path / "r-gains.svg").findall(".//{*}text")
    assert any(then.replace("\n", "\\n")[:40] in label.text for label in labels)
    assert rule.replace("\n", "\\n") in analysis.summary(width=160)


def test_control_codes_reach_neither_the_terminal_nor_a_chart(tmp_path):
    analysis = analysis_with("\x1b[31mred\x07")
    assert "\x1b" not in analysis.summary() and "\\x1b[31mred" in analysis.summary()
    analysis.write(tmp_path / "r.md")
    assert ElementTree.parse(tmp_path / "r-gains.svg").findall(".//{*}text")


@given(
    st.text("a1 <>=&;#*_`|[]()!~$\\-+.:/", min_size=1, max_size=10).filter(lambda t: t == t.strip())
)
def test_markdown_gives_back_any_text(text):
    blocks = [content.Paragraph(text), content.Bullets([text]), content.Table(["h"], [[text]])]
    markdown = render_markdown(content.Report("T", "S", [content.Section("U", blocks)]), {})
    lines = [line for line in rendered(markdown).text.split("\n") if line]
    assert lines == ["T", "S", "U", text, text, "h", text]


def test_a_notebook_gets_the_page_in_a_frame_of_its_own():
    assert Page(analysis_with("<script>")._repr_html_()).tags == ["iframe"]


def test_long_text_keeps_the_page_small(tmp_path):
    table = rk.read_table(Path(__file__).parents[2] / "examples/data/churn.csv.gz")
    table = table.rename(columns=lambda name: name if name == "churn" else name + "<&>" * 60)
    rk.analyze(table, target="churn").write(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 1_500_000
