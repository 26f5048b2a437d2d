"""Basket files in each layout, and layouts that must not be taken for one another."""

import gzip

import pandas as pd
import pytest

import rulekit as rk

BASKETS = [["jam", "tea"], ["whole milk"], ["Tea", "jam", "tea"]]
LINES = "tea,jam\nwhole milk\nTea,jam,tea,jam\n"
LONG = "when,order,product\n1/2/2024,007,tea\n1/2/2024,7,whole milk\n1/2/2024,007,jam \n"
LONG += "".join(f"1/2/2024,8,{item}\n" for item in ("Tea", "jam", "tea", "jam"))


def lists(baskets):
    return [sorted(basket) for basket in baskets]


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        *(LINES.replace(",", sep) for sep in (";", "\t", "|", " , ")),
        "\ufeff" + LINES.replace("\n", "\r\n") + "\r\n",
        LINES.replace("\n", "\r"),
        "tea,jam,,\nwhole milk,,,\nTea,jam,tea,jam\n,,,\n",
        '"tea", "jam"\n"whole milk"\nTea,jam,tea\n',
    ],
)
def test_one_basket_a_line(text, write):
    baskets = rk.read_baskets(write(text))
    assert lists(baskets) == BASKETS
    assert baskets.notices == ("Kept apart items that are spelt nearly alike: ('Tea', 'tea').",)
    assert baskets.source.endswith("data.csv")


@pytest.mark.parametrize("top", ["Item 1,Item 2,Item 3\n", "# Exported: today\n\n", "Sales\n\n"])
def test_a_header_or_a_remark_is_no_basket(top, write):
    baskets = rk.read_baskets(write(top + LINES))
    assert lists(baskets) == BASKETS and "Skipped" in baskets.notices[0]
    assert len(rk.read_baskets(write(top + LINES), header_row=0)) == 4


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("10 2 \n\t3  2\n", {}, [[2, 10], [2, 3]]),
        ("5\n6\n", {}, [[5], [6]]),
        ("01 1\n2\n", {}, [["01", "1"], ["2"]]),
        ("whole milk\nrye bread\n", {}, [["whole milk"], ["rye bread"]]),
        ("a b\nb  c\n", {"sep": " "}, [["a", "b"], ["b", "c"]]),
        ('"jam, red",tea\nNone,NA\n', {"placeholders": []}, [["jam, red", "tea"], ["NA", "None"]]),
        ("jam, red;tea\n" + "tea;bun\n" * 2, {}, [["jam, red", "tea"], *[["bun", "tea"]] * 2]),
        ("tea\n" * 200 + "tea,jam\n", {}, [["tea"]] * 200 + [["jam", "tea"]]),
        ("a,b\nc,d\n" * 30, {}, [["a", "b"], ["c", "d"]] * 30),
        ("x,y\nx,z\ny,z\n", {}, [["x", "y"], ["x", "z"], ["y", "z"]]),
        ("a,b\nx,y\n", {}, [["a", "b"], ["x", "y"]]),
        ("item1,item2\nitem3\n", {}, [["item1", "item2"], ["item3"]]),
        ("id card,milk\ntea,jam\n", {}, [["id card", "milk"], ["jam", "tea"]]),
        ("a,b,c\nb,x\n", {}, [["a", "b", "c"], ["b", "x"]]),
    ],
)
def test_items_keep_their_meaning(text, options, expected, write):
    assert lists(rk.read_baskets(write(text), **options)) == expected


def test_a_title_right_above_the_baskets_is_told_from_an_item(write):
    titled = rk.read_baskets(write("Sales of March 2024\n" + LINES * 10))
    assert lists(titled) == BASKETS * 10 and "Sales of March 2024" in titled.notices[0]
    assert len(rk.read_baskets(write("Sales\n" + LINES * 10))) == 30
    assert len(rk.read_baskets(write("rye bread\n" + LINES * 10), header_row=0)) == 31
    assert len(rk.read_baskets(write("rye bread\n" + LINES * 10 + "soap\n"))) == 32
    assert len(rk.read_baskets(write("red rye bread\n" + LINES * 200 + "red rye bread"))) == 602


def test_an_empty_line_counts_only_on_request(write):
    path = write(gzip.compress(b"\np,q\n\np\n\n"), "a.csv.gz")
    skipped = rk.read_baskets(path)
    assert lists(skipped) == [["p", "q"], ["p"]] and "keep_empty" in skipped.notices[0]
    assert lists(rk.read_baskets(path, keep_empty=True)) == [["p", "q"], [], ["p"]]


def test_a_long_table_reads_only_its_two_columns(write, tmp_path):
    table = pd.read_csv(write(LONG), dtype=str)
    table.to_parquet(tmp_path / "a.parquet")
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("data.csv", "a.parquet", "a.xlsx"):
        assert lists(rk.read_baskets(tmp_path / name, basket="Order", item="product")) == BASKETS


def test_blanks_in_a_long_table_are_told(write):
    baskets = rk.read_baskets(write("b,i\n1,tea\n1,bun\n2,\n,jam\n"), basket="b", item="i")
    assert lists(baskets) == [["bun", "tea"], []] and len(baskets.notices) == 2


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Sales\n\n" + LONG,
        "Bon;Ware\n1;Tee\n1;Brot\n2;Tee\n",
        "".join(f"{n // 3},{'abc'[n % 3]}{'abc'[n % 2]}\n" for n in range(60)),
    ],
)
def test_a_table_is_not_taken_for_one_basket_a_line(text, write):
    with pytest.raises(rk.RulekitError, match="basket= and item="):
        rk.read_baskets(write(text))


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam\n1,1\n0,0\n0,1\n",
        "tea,jam\n1,1\n,\n,1\n",
        "tea;jam\nTrue;True\nFalse;False\nFalse;True\n",
        ",tea,jam\n0,1.0,1.0\n1,0.0,0.0\n2,0.0,1.0\n",
        "order,tea,jam\nA,t,t\nB,?,?\nC,,t\n",
    ],
)
def test_a_one_hot_table(text, write):
    baskets = rk.read_baskets(write(text), keep_empty=True)
    assert lists(baskets) == [["jam", "tea"], [], ["jam"]]


def test_baskets_in_a_workbook_and_a_column_of_lists(tmp_path):
    pd.DataFrame(map(pd.Series, BASKETS)).to_excel(tmp_path / "a.xlsx", index=False, header=False)
    pd.DataFrame({"order": [1, 2, 3], "items": BASKETS}).to_parquet(tmp_path / "a.parquet")
    assert lists(rk.read_baskets(tmp_path / "a.xlsx")) == BASKETS
    assert lists(rk.read_baskets(tmp_path / "a.parquet")) == BASKETS


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (",,\n", {}, "no items"),
        ("a, b;c\nd;e;f, g, h\n", {}, "sep="),
        ('tea,"jam\nbun\n', {}, "never closed"),
        (LONG, {"basket": "order"}, "go together"),
        (LONG, {"basket": "order", "item": "order"}, "different"),
        (LONG, {"basket": "order", "item": "prodct"}, "Did you mean 'product'"),
        ("b,i\n1,\n2,\n", {"basket": "b", "item": "i"}, "no items"),
    ],
)
def test_bad_input_gets_a_clear_error(text, options, message, write):
    with pytest.raises(rk.RulekitError, match=message):
        rk.read_baskets(write(text), **options)
