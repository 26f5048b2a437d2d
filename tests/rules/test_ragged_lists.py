import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rulekit.core.ragged import Ragged, firsts

LISTS = st.lists(st.lists(st.integers(0, 4), max_size=4, unique=True), max_size=8)


@given(LISTS, LISTS)
def test_reshaping_agrees_with_python_lists(one, other):
    ragged, n = Ragged.from_lists(one), min(len(one), len(other))
    assert ragged.tolist() == Ragged.from_padded(ragged.padded()).tolist() == one
    assert ragged.owners.tolist() == [i for i, ids in enumerate(one) for _ in ids]
    assert ragged.take(np.arange(len(one))[::-2]).tolist() == one[::-2]
    assert ragged.span(slice(n // 2, n)).tolist() == one[n // 2 : n]
    assert ragged.renamed(np.arange(5) * 2).tolist() == [[2 * i for i in ids] for ids in one]
    assert Ragged.concat([ragged, Ragged.from_lists(other)]).tolist() == one + other
    joined = Ragged.from_lists(one[:n]).joined(Ragged.from_lists(other[:n]))
    assert joined.tolist() == [a + b for a, b in zip(one, other, strict=False)]
    rests = [[i for i in ids if i != dropped] for ids in one for dropped in ids]
    assert ragged.dropping_one().tolist() == rests


@given(LISTS)
def test_lists_with_the_same_ids_share_a_group(lists):
    sets = list(map(frozenset, lists))
    distinct = list(dict.fromkeys(sets))
    groups = Ragged.from_lists(lists).groups()
    assert groups.tolist() == list(map(distinct.index, sets))
    assert firsts(groups).tolist() == list(map(sets.index, distinct))
