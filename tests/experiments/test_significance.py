import numpy as np
import pytest
from scipy import stats

from benchmarks.simulation import simulate
from samesplit.experiments.resampling import MAX_UNITS, Resampler
from samesplit.experiments.significance import Estimate, holm, wilson_interval
from samesplit.tasks import get_task


def estimate(name, *runs, resampler):
    counts = [get_task("classification").count([1] * len(r), list(r), [0, 1]) for r in runs]
    return Estimate(name, counts, "accuracy", resampler)


@pytest.mark.parametrize(("right", "n"), [(0, 10), (7, 10), (900, 1000), (50, 50)])
def test_wilson_interval_equals_scipys(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == pytest.approx(tuple(expected), abs=1e-12)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize("n_agreeing", [100, 3 * MAX_UNITS])
def test_the_permutation_test_agrees_with_the_exact_sign_test(n_agreeing):
    a, b = [1] * 30 + [0] * 18 + [1] * n_agreeing, [0] * 30 + [1] * 18 + [1] * n_agreeing
    resampler = Resampler(len(a), None)
    test = estimate("a", a, resampler=resampler).minus(estimate("b", b, resampler=resampler))
    assert test.diff == pytest.approx(12 / len(a))
    assert test.p_value == pytest.approx(stats.binomtest(30, 48).pvalue, abs=0.03)


def test_p_is_one_for_equal_predictions_and_never_zero():
    resampler = Resampler(100, None)
    good, same, bad = (estimate("m", [r] * 100, resampler=resampler) for r in (1, 1, 0))
    assert good.minus(same).p_value == 1
    assert good.minus(bad).p_value == 1 / 5000


def test_groups_widen_intervals_and_too_few_fall_back_to_rows():
    right = np.repeat([1, 0] * 10, 20).tolist()

    def width(groups):
        return np.ptp(estimate("m", right, resampler=Resampler(400, groups)).interval())

    assert width([i // 20 for i in range(400)]) > 3 * width(None)
    assert width([i // 200 for i in range(400)]) == width(None)
    assert "rows were resampled" in Resampler(400, [i // 200 for i in range(400)]).note


def test_a_gap_within_the_spread_of_seeds_is_not_significant():
    resampler = Resampler(1000, None)
    runs = [[1] * n + [0] * (1000 - n) for n in (900, 700, 860)]
    steady = estimate("steady", [1] * 790 + [0] * 210, resampler=resampler)
    assert estimate("lucky", runs[0], resampler=resampler).minus(steady).p_value < 0.01
    assert estimate("lucky", *runs, resampler=resampler).minus(steady).p_value > 0.2


def test_equally_good_models_are_rarely_called_different():
    rates = simulate(400, "macro_f1", n_rows=300, group_size=10)
    assert rates["called different %"] <= 7.2  # 5% and two standard errors
    assert 91 <= rates["score covered %"] <= 98
    assert 91 <= rates["difference covered %"] <= 98
