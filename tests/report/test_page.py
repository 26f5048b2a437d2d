"""The HTML report in a real browser."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import rulekit as rk
from rulekit.report import content, phrases
from rulekit.report.compose import compose
from rulekit.report.plans import StepSums, Terms
from tests.analysis.tables import customers
from tests.report.kinds import CUP, KINDS, analysis_of, churn

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="the page tests need chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report offline, and check afterwards that it fetched nothing and raised nothing."""
    trouble, pages = [], []

    def open_page(analysis, width=1280, **options):
        (analysis_of(analysis) if isinstance(analysis, str) else analysis).write(
            tmp_path / "r.html"
        )
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda message: trouble.append(message))
        page.on("request", lambda asked: asked.url.endswith("r.html") or trouble.append(asked))
        page.set_default_timeout(15_000)
        page.goto((tmp_path / "r.html").as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def set_terms(page, **terms):
    for name, value in terms.items():
        page.fill(f"#terms [name={name}]", "" if value is None else str(value))


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def texts(rows):
    return {f"IF {row['IF']} THEN {row['THEN']}" for row in rows}


def opened(page):
    return page.inner_text("#opened .rule").strip()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_fits_a_phone_and_a_desk_and_holds_every_rule(visit, kind):
    page = visit(kind)
    beyond = """[...document.querySelectorAll("td, svg, p, input, select")].filter(
        (e) => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1
        && e.matches("td, p")).map((e) => e.outerHTML.slice(0, 99))"""
    assert page.evaluate(beyond) == []
    last = page.locator("section.first").last.bounding_box()
    assert last["y"] + last["height"] <= 800
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(beyond) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not re.search(r"\b(NaN|nan|undefined|null|None)\b", page.inner_text("body"))
    assert texts(downloaded(page)) == set(analysis_of(kind).rules.texts())


@pytest.mark.parametrize(
    ("kind", "width", "scheme"),
    [
        ("plain", 1280, "light"),
        ("high", 390, "dark"),
        ("time", 390, "light"),
        ("baskets", 1280, "dark"),
    ],
)
def test_axe_finds_nothing(visit, kind, width, scheme):
    page = visit(kind, width, color_scheme=scheme)
    page.locator("button.rule").first.click()
    violations = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []


@pytest.mark.parametrize("kind", ["money", "plain", "by row", "classes", "high", "low", "item"])
def test_the_controls_give_the_figures_that_python_gives(visit, kind):
    page, sums = visit(kind), compose(analysis_of(kind)).sums
    names = page.locator("#terms input").evaluate_all("(inputs) => inputs.map((e) => e.name)")
    for budget, benefit, cost in [
        (300, 90, 31.5),
        (None, 200, 2),
        (7, 3, 0.5),
        (9e9, 1, 900),
        (0, 5, 1),
    ]:
        given = {k: v for k, v in Terms(budget, benefit, cost)._asdict().items() if k in names}
        set_terms(page, **given)
        terms = Terms(**sums["terms"] | given)
        plans = {name: StepSums(**own).plan(terms) for name, own in sums["ladders"].items()}
        shown = page.locator("[data-key]:not([data-key^=terms])").evaluate_all(
            "(spans) => spans.map((e) => [...e.dataset.key.split(':'), e.textContent])"
        )
        assert len(shown) > 10
        for name, key, text in shown:
            write = getattr(phrases, sums["writers"][key.partition(".")[0]])
            assert text == write(plans[name][key]), (terms, key)


@pytest.mark.parametrize(
    "terms",
    [{"budget": 500, "cost": 20}, {"budget": None, "cost": 1}, {"budget": 5000, "cost": 190}],
)
def test_the_controls_move_every_figure_and_sentence_that_depends_on_them(visit, terms):
    page, changed = visit("money"), visit(replace(analysis_of("money"), **terms))
    set_terms(page, **terms)
    for part in ("p:not(#changed):visible", "table"):
        assert page.locator(part).all_inner_texts() == changed.locator(part).all_inner_texts()
    report = compose(replace(analysis_of("money"), **terms), content.FIRST)
    said = [block.text for block in report.sections[0].blocks if block.is_shown]
    assert page.locator("section").first.locator("p:visible").all_inner_texts() == said
    assert page.is_visible("#changed") and not changed.is_visible("#changed")


def test_the_gains_curve_marks_the_budget_where_the_plan_stops(visit):
    page = visit("budget")
    for budget in (400, 700):
        set_terms(page, budget=budget)
        dot, line = (
            page.locator(mark).bounding_box() for mark in (".plan circle", ".budget polyline")
        )
        assert dot["x"] + dot["width"] / 2 == pytest.approx(line["x"], abs=2)
        assert f"Act on {budget} of" in page.inner_text(".lead:visible")


def test_only_the_class_of_interest_has_a_profit(visit):
    page, rules = visit("money"), analysis_of("money").rules
    page.get_by_role("button", name="Profit").click()
    first = page.inner_text("#rules tbody tr")
    assert "THEN churn = Yes" in first and f"{np.nanmax(rules.extras['profit']):,.0f}" in first
    assert all((row["Profit"] == "") == (row["THEN"] == "churn = No") for row in downloaded(page))


@pytest.mark.parametrize("cost", [60, 25])
def test_a_rule_has_one_profit_wherever_it_stands(visit, cost):
    page, analysis = visit("money"), analysis_of("money")
    set_terms(page, cost=cost)
    broad = analysis.reversals["broad"][0]
    profit = f"{200 * analysis.rules.n_both[broad] - cost * analysis.rules.n_antecedent[broad]:,}"
    page.locator("tr", has_text="Broad").first.click()
    assert page.inner_text("section.first:has([data-sums]) .chosen .money") == profit
    assert page.inner_text("#rules .chosen .money") == profit
    assert page.locator("#opened dl div", has_text="Profit").locator("dd").inner_text() == profit


def test_every_step_is_shown_with_what_it_adds_to_scale(visit):
    page, profits = visit("money"), analysis_of("money").shortlist.extras["added_profit"]
    bars = page.locator(".steps .bar")
    assert bars.all_inner_texts() == [f"{profit:,.0f}" for profit in profits]
    shares = bars.evaluate_all("(cells) => cells.map((e) => +e.style.getPropertyValue('--share'))")
    assert shares == pytest.approx(profits / profits.max(), abs=0.001)


def test_a_cost_so_low_that_everyone_pays_is_said_and_one_too_high_recommends_no_one(visit):
    page = visit("money")
    for cost, low, high in ((1, True, False), (60, False, False), (199, False, True)):
        set_terms(page, cost=cost)
        text = page.inner_text("main")
        assert ("everyone earns more" in text, "Act on no one" in text) == (low, high)


def test_a_tap_near_any_point_or_on_a_label_opens_its_rule(visit):
    page, analysis = visit("plain", 390, has_touch=True), analysis_of("plain")
    page.evaluate("document.querySelector('.support-lift').scrollIntoView({block: 'start'})")
    points = page.locator(".support-lift circle[data-rule]").evaluate_all(
        """(dots) => dots.map((e) => { const box = e.getBoundingClientRect();
           return [+e.dataset.rule, box.x + box.width / 2, box.y + box.height / 2]; })"""
    )
    assert page.locator(".support-lift .hollow[data-rule]").count()
    assert {rule for rule, *_ in points} == set(analysis.tradeoff().positions)
    places = {analysis.rules.texts()[rule]: np.array(place) for rule, *place in points}
    for text, place in places.items():
        page.touchscreen.tap(*place)
        assert np.hypot(*places[opened(page)] - place) < 2, text  # some points coincide
    page.locator(".support-lift text", has_text="broad").tap()
    assert opened(page) == analysis.rules.texts()[analysis.reversals["broad"][0]]


def test_a_point_a_branch_and_a_row_are_one_choice(visit):
    page, analysis = visit("money"), analysis_of("money")
    page.fill("[name=search]", "nothing matches this")
    branches = page.locator(".tree tbody tr")
    assert branches.count() == len(analysis.tree.parents) - 1 == branches.locator("button").count()
    for branch in branches.all():
        branch.locator("button").evaluate("(button) => button.click()")
        assert page.inner_text("#rules .chosen .rule").strip() == opened(page)
        assert (
            page.locator("#rules .chosen .n").first.inner_text()
            == branch.locator(".n").first.inner_text()
        )
        assert page.locator("circle.chosen").count() == opened(page).endswith("Yes")


def test_an_opened_rule_has_its_evidence_what_each_condition_adds_and_its_sql(visit):
    page, analysis = visit("money"), analysis_of("money")
    step = analysis.shortlist[[-1]]
    page.locator(".steps button").last.click()
    facts = dict(
        zip(
            *(page.locator(f"#opened {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True
        )
    )
    assert facts["Held-out confidence"] == f"{step.extras['holdout_confidence'][0]:.1%}"
    assert facts["Confidence, 95% interval from"] == f"{step.measure('confidence_low')[0]:.1%}"
    assert page.inner_text("#opened pre") == step.to_sql()[0]
    first, *others = step.to_frame()["antecedent"][0].split(" AND ")
    without = rk.parse_rules([" AND ".join(others)], churn(), target="churn", positive="Yes")
    effect = f"{first} takes the confidence from {without.measure('confidence')[0]:.1%} to"
    assert page.inner_text("#conditions li").startswith(effect)
    page.click("#copy")
    assert page.inner_text("#copy") == "Copied"


@pytest.mark.parametrize("query", ["sex = male", "SEX=male", "male", "churn = yes", "confirmed"])
def test_a_search_finds_whole_words_and_conditions(visit, query):
    page, frame = visit("plain"), analysis_of("plain").rules.to_frame()
    wanted = {
        "churn = yes": frame["consequent"] == "churn = yes",
        "confirmed": frame["verdict"] != "unconfirmed",
    }.get(query, frame["antecedent"].str.contains("sex = male"))
    page.fill("[name=search]", query)
    assert 0 < wanted.sum() < len(frame)
    assert texts(downloaded(page)) == set(np.array(analysis_of("plain").rules.texts())[wanted])


def test_filters_combine_and_the_table_sorts_and_turns_pages(visit):
    page, frame = visit("money"), analysis_of("money").rules.to_frame()
    for name, value in {
        "name": "tenure",
        "then": "churn = No",
        "source": "association",
        "verdict": "broad",
    }.items():
        page.select_option(f"[name={name}]", value)
    wanted = frame.query("consequent == 'churn = No' and source != 'tree' and verdict == 'broad'")
    sizes = wanted["n_antecedent"][wanted["antecedent"].str.contains("tenure")].sort_values()
    for _ in range(2):
        page.locator("#rules th button").first.click()
    page.click("#next")
    cells = page.locator("#rules td:nth-child(2)").all_inner_texts()
    assert cells == [f"{size:,}" for size in sizes[20:40]] != []


def test_a_product_can_be_looked_up_and_its_name_is_one_piece(visit):
    page, rules = visit("baskets"), analysis_of("baskets").rules
    page.locator("[data-item=PLATE]").click()
    assert texts(downloaded(page)) == {text for text in rules.texts() if "PLATE" in text}
    assert f'"{CUP}"' in page.locator("#rules .rule b").all_inner_texts()
    page.select_option("[name=name]", "")
    page.fill("[name=search]", CUP.lower())
    assert texts(downloaded(page)) == {text for text in rules.texts() if CUP in text}


def test_the_keyboard_reaches_a_chart_and_its_points(visit):
    page = visit("plain")
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.support-lift svg')"):
            break
    seen = set()
    for _ in analysis_of("plain").tradeoff().positions:
        page.keyboard.press("ArrowRight")
        seen.add(opened(page))
    assert len(seen) == len(analysis_of("plain").tradeoff().positions)
    page.keyboard.press("Escape")
    assert not page.is_visible("#opened")


def test_controls_and_text_agree_after_going_back(visit):
    page = visit("money")
    set_terms(page, cost=25)
    page.fill("[name=search]", "tenure")
    page.goto("about:blank")
    page.go_back()
    assert f"costs {page.input_value('[name=cost]')}." in page.inner_text("main")
    assert ("tenure" in page.inner_text("#rules caption")) == bool(
        page.input_value("[name=search]")
    )


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_print_gives_the_director_one_page_and_keeps_headings_and_filters(visit, tmp_path):
    page = visit("money")
    page.fill("[name=search]", "tenure")
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    command = ["pdftotext", "-layout", tmp_path / "r.pdf", "-"]
    first, *rest = subprocess.check_output(command, text=True).split("\f")[:-1]
    assert "What to do" in first and "break-even" in first and "Tree rules" in rest[0]
    assert len(rest) <= 4 and "Search: tenure" in "".join(rest)
    assert all("Confidence" in text for text in rest if re.search("association +broad", text))


def test_the_page_works_inside_a_notebook_frame(visit):
    page = visit("nothing")
    page.set_content(analysis_of("money")._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("[name=budget]").fill("500")
    frame.get_by_role("link", name="Rules").click()
    assert "Act on 500 of" in frame.locator(".lead").first.inner_text()
    assert frame.locator("#rules tbody tr").count() == 20


def test_text_from_the_data_does_nothing_in_the_page_or_its_download(visit):
    name = "=1+1</script><img src=x onerror=alert(1)>"
    table = customers().rename(columns={"plan": name}).replace({"isle": "<!--<script>"})
    analysis = rk.analyze(table, "churn")
    page = visit(analysis)
    page.locator(".steps button").last.click()
    assert opened(page) == analysis.shortlist.texts()[-1] and page.locator("img").count() == 0
    assert not any(row["IF"].startswith("=") for row in downloaded(page))
