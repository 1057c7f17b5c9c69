import numpy as np
import pytest

from inspection.detectors.lesson import HeldOut
from inspection.domain.model import Limit
from inspection.pipeline import choose
from inspection.pipeline.limits import (
    far_out,
    into_the_gap,
    parts_for_rate,
    supported_rate,
    tail_limit,
)


@pytest.mark.parametrize("parts", [5, 16, 200])
@pytest.mark.parametrize("tail", ["gumbel", "normal", "exponential"])
def test_limits_reject_about_the_stated_share_of_new_parts(parts, tail):
    draw = getattr(np.random.default_rng(0), tail)
    rate, new = max(0.01, supported_rate(parts)), draw(size=(20_000, 8)).max(axis=1)
    limits = [tail_limit(r.max(axis=1), r, rate).limit for r in draw(size=(200, parts, 8))]
    assert 0.5 * rate < np.mean([(new >= limit).mean() for limit in limits]) < 1.7 * rate


def test_the_parts_named_for_a_rate_support_it():
    needed = parts_for_rate(0.01)
    assert supported_rate(needed) <= 0.01 < supported_rate(needed - 1)


def test_identical_scores_still_give_a_usable_limit():
    limit = tail_limit(np.ones(5), np.ones((5, 8)), 0.1)
    assert limit.scale(1) < 1 < limit.scale(1.1)


def test_only_parts_that_stand_well_apart_are_suspects():
    scores = np.random.default_rng(0).gumbel(size=40)
    assert far_out(scores, 3) == []
    scores[[7, 20]] = 18, 19
    assert far_out(scores, 3) == [7, 20]


def test_a_limit_moves_into_a_gap_but_never_past_a_defective_part():
    limit = Limit(0, 2, "")
    assert into_the_gap(limit, np.full(40, 8.0)).limit == 4
    assert into_the_gap(limit, np.append(np.full(40, 8.0), 1)) == limit
    assert into_the_gap(limit, np.full(3, 8.0)) == limit


def test_auto_adds_the_check_that_helps_and_no_other():
    rng = np.random.default_rng(0)
    half = np.repeat([0, 30], 20)
    bad = {"surface": half, "learned": half, "elements": half[::-1], "stripes-svm": 0 * half}
    held_out = {check: HeldOut(rng.gumbel(size=200), scores) for check, scores in bad.items()}
    trials = choose.trials(held_out, ["elements", "stripes-svm"], 0.01)
    best = choose.best(trials[1:])
    assert (list(best.limits), best.escapes, trials[0].escapes) == (
        ["surface", "learned", "elements"],
        0,
        20,
    )
    assert best.limits["surface"] == tail_limit(held_out["surface"].good, None, 0.0025)
