"""Slow, obviously right versions of what a rule list and a scorecard do."""

import numpy as np
from scipy import optimize, stats


def first_match(covered):
    """For each row, the first rule that it meets, or -1."""
    return [next((i for i, holds in enumerate(row) if holds), -1) for row in covered]


def total_points(covered, points, base):
    return [base + sum(p for p, holds in zip(points, row, strict=True) if holds) for row in covered]


def best_insertion(search, rules, candidates):
    """Fit the list afresh with every candidate in every place; return the highest worth."""
    return max(
        search.fit([*rules[:place], candidate, *rules[place:]]).quality - candidate.price
        for candidate in candidates
        for place in range(len(rules) + 1)
    )


def smoothed_shares(y, classes):
    return (np.array([(y == label).sum() for label in classes]) + 1 / len(classes)) / (len(y) + 1)


def most_probable_log_odds(covered, cases):
    """Maximise the posterior row by row, with a general optimiser. The first is the constant."""

    def loss(log_odds):
        chances = stats.logistic.cdf(log_odds[0] + covered @ log_odds[1:])
        prior = stats.t.logpdf(log_odds[1:], df=7, scale=7**-0.5).sum()
        return -stats.bernoulli.logpmf(cases, chances).sum() - prior

    return optimize.minimize(loss, np.zeros(1 + covered.shape[1])).x
