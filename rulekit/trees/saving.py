"""A tree as a saved file."""

import numpy as np

from rulekit.core.files import PathLike
from rulekit.export.json_files import Document, read_numbers, require, write_document
from rulekit.export.json_vocabulary import (
    decode_column,
    decode_conditions,
    encode_record,
    encode_vocabulary,
)
from rulekit.table.columns import CategoricalColumn
from rulekit.trees.tree import Tree


def save_tree(tree: Tree, path: PathLike, *inputs: PathLike | None) -> None:
    """Write a tree, fallbacks included, as JSON. Refuse to replace any of ``inputs``.

    >>> import pandas as pd, rulekit as rk
    >>> model = rk.EntropyTree(pruning=None, min_rows=1)
    >>> save_tree(model.fit(pd.DataFrame({"sky": ["sun", "rain"]}), ["go", "stay"]).tree_, "t.json")
    >>> rk.load("t.json").predict(pd.DataFrame({"sky": ["rain"]})).tolist()
    ['stay']
    """
    parts = {
        **encode_vocabulary(tree.vocabulary),
        "target": encode_record(tree.target),
        "parents": tree.parents.tolist(),
        "tests": tree.conditions.tolist(),
        "class_counts": tree.class_counts.tolist(),
        "deleted": np.flatnonzero(tree.deleted).tolist(),
    }
    write_document("tree", parts, path, *inputs)


def read_tree(document: Document) -> Tree:
    vocabulary, target = decode_conditions(document), decode_column(document["target"])
    if not isinstance(target, CategoricalColumn) or not target.categories:
        raise ValueError("its target has no classes")
    n_nodes = len(document["parents"])
    parents = read_numbers(document, "parents", within=range(-1, n_nodes))
    tests = read_numbers(document, "tests", (n_nodes,), range(-1, len(vocabulary)))
    require(n_nodes and (parents < np.arange(n_nodes)).all(), "a node comes before its parent")
    require(tests[0] < 0 and (np.minimum(parents, tests)[1:] >= 0).all(), "it has no single root")
    counts = read_numbers(document, "class_counts", (n_nodes, len(target.categories)))
    deleted = np.zeros(n_nodes, bool)
    deleted[read_numbers(document, "deleted", within=range(n_nodes))] = True
    require(not deleted[parents[1:]].any(), "a deleted branch has children")
    return Tree(
        vocabulary, target, parents.astype(np.int32), tests.astype(np.int32), counts, deleted
    )
