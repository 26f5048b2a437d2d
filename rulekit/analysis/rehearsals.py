"""Tiny jobs with which a first run has its two slowest kernels compiled on other cores."""

import numpy as np

from rulekit.core.kernels import compile_ahead, frozen
from rulekit.mining._beam import beam_search
from rulekit.mining.beam import Beam
from rulekit.table.columns import NumericColumn
from rulekit.trees._search import Policy, Slots, search
from rulekit.trees.search import search_histograms


def start_compiling() -> None:
    compile_ahead(beam_search, search_a_beam)
    compile_ahead(search, split_a_node)


def search_a_beam() -> None:
    beam = Beam([NumericColumn("x", (1,))], np.array([[0, 1]], np.uint8), np.ones(1))
    beam.search(np.array([1.0, -1.0]), np.ones(2), min_weight=1)


def split_a_node() -> None:
    starts, missing, kinds = (frozen(own, np.int64) for own in ([0, 2], [1], [0]))
    layout = Slots(starts, missing, kinds, frozen([0, 1], np.int32))
    search_histograms(np.eye(2)[None], np.full(1, 2.0), layout, Policy(1.0, True, True, True, 0.0))
