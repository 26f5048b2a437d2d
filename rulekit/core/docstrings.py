"""The passages that many docstrings share, each written once."""

import re
from inspect import isfunction
from textwrap import indent
from typing import TypeVar

T = TypeVar("T")

_KEY = re.compile(r"(?m)^( *)\{(\w+)\}$")
_PASSAGES = {
    # Estimators.
    "X": """X : table or array of shape (rows, columns)
    A pandas, Polars, Arrow or Dask table as it is, with any text, dates and missing values.""",
    "y": """y : array-like or str
    The class of each row, by position, or the name of the column of ``X`` that holds them. Rows
    without a class are skipped.""",
    "sample_weight": """sample_weight : array-like or str, optional
    How many rows each row counts as, or the name of that column. It needs the data in memory.""",
    "discretizer": """discretizer : str, discretizer or dict, optional
    How numbers are cut: "chimerge" (the default), "equal_frequency", "equal_width", one of the
    discretizers, or ``{column: cuts}``.""",
    "example": """Examples
--------
>>> import pandas as pd, rulekit as rk
>>> X = pd.DataFrame({"age": [20, 25, 50, 60] * 5, "town": ["Ayr", "Bath"] * 10})
>>> y = ["no", "no", "yes", "yes"] * 5""",
    "roles": """ignore : list of str, optional
    Columns to leave out.
numeric, categorical : list of str, optional
    Columns to read as numbers, or as categories, whatever they look like.
missing : value, list or dict, optional
    Values such as -999 that stand for "missing": in all columns, or as ``{column: values}``.""",
    # Rules and trees.
    "rows": """data : table, Dask frame or baskets
    Raw rows, with the columns or items that the rules name.""",
    "long_table": """basket, item : str, optional
    For a long table, the columns that name each line's basket and its item.""",
    "rules_example": """Examples
--------
>>> from rulekit import association_rules
>>> rules = association_rules([["jam", "tea"], ["tea"]], min_count=1).rank("confidence")""",
    "ranking": """by : str or callable, optional
    As for :meth:`measure`. The default is the extra cases, or an amount's excess.
ascending : bool, optional
    By default the best comes first, which is the lowest for low amounts. An extra column
    or your own function counts as better where it is larger.""",
    "sql": """dialect : str, optional
    The engine, such as ``"postgres"``, ``"mysql"`` or ``"spark"``: any of SQLGlot's names.
    The default is standard SQL, which is not for MySQL, MariaDB, Spark or BigQuery.
stored : {"typed", "text"}, optional
    How the database holds numbers and dates that were read from text. It is needed only
    where one expression cannot serve both.""",
    # Mining.
    "mined_data": """data : baskets or table
    Lists of items, a one-hot frame or matrix, a long table with ``basket`` and ``item``, or
    any other table, whose items are conditions on its columns. A frame may be a Dask frame.""",
    "holding": """layout : {"table", "rows", "id-rows", "lists", "one-hot", "long"}, optional
    What a frame holds: a table of attributes, or baskets as ``as_baskets`` describes. By
    default this is decided from its cells.
basket, item : column name, optional
    For a long table, the column that names each line's basket and the one that holds its item.
    ``basket`` may be a list of columns. Returns and placeholders are left out.
weights : array-like or column name, optional
    How much each row or basket matters, such as its revenue. For a long table, also a mapping
    from basket to weight. Counts become sums of weights, but p-values, intervals and guarded
    cuts rest on the effective number of rows, which is never above the real number.
counts : array-like or column name, optional
    How many real rows each row stands for, in the forms that ``weights`` takes. The result is
    that of repeating the rows. Neither ``weights`` nor ``counts`` works on a Dask frame.""",
    "budget": """max_results : int, default 10,000,000
    Past this many results, raise :class:`TooManyResults`.
n_jobs : int, optional
    The number of threads. By default, ``RULEKIT_THREADS`` or every core.""",
}


def documented(thing: T) -> T:
    """Replace lines such as ``{X}`` by their passages, in a function or a class and its methods.

    >>> @documented
    ... def fit(y):
    ...     "{y}"
    >>> fit.__doc__.splitlines()[0]
    'y : array-like or str'
    """
    members = (getattr(member, "__func__", member) for member in vars(thing).values())
    for part in (thing, *filter(isfunction, members)):
        if part.__doc__:
            part.__doc__ = _KEY.sub(lambda key: indent(_PASSAGES[key[2]], key[1]), part.__doc__)
    return thing
