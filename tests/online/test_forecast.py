import copy
import pickle
from math import inf, nan

import pytest
from esrnn.online import Forecast, interval, nonconformity

FIELDS = {"origin": 7, "leads": (1, 3), "mean": (50, 54), "scale": (2, 4), "levels": (0.1, 0.5, 0.9)}
FIELDS["quantiles"] = ((46, 50, 56), (45, 54, 66))
F, BARE = Forecast(**FIELDS), Forecast(0, (0,), (1.0,))


def test_it_is_a_value():
    assert {name: getattr(F, name) for name in FIELDS} == FIELDS
    assert type(F.mean[0]) is float
    assert len({F, pickle.loads(pickle.dumps(F)), copy.deepcopy(F), eval(repr(F))}) == 1
    assert F not in (Forecast(**FIELDS | {"origin": 8}), BARE, None)
    with pytest.raises(AttributeError):
        F.origin = 1


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("origin", [-1, True, 1.0, None]),
        ("leads", [[1, 3], (), (3, 1), (1, 1), (-1, 3), (1, 3.0), (True, 3)]),
        ("mean", [[50, 54], (50,), (50, nan), (50, True), (50, "54"), (50, 10**400)]),
        ("scale", [[2, 4], (2,), (2, 0), (2, inf)]),
        ("levels", [[0.1, 0.5, 0.9], (0, 0.5, 0.9), (0.1, 0.5, 1), (0.5, 0.5, 0.9), None]),
        ("quantiles", [(), ((1, 2, 3),), ((1, 2, 3), (1, 2)), ((1, 2, 3), (3, 2, 1)), ((1, 2, 3), [1, 2, 3])]),
    ],
)
def test_bad_fields(field, values):
    for value in values:
        with pytest.raises(ValueError, match=field):
            Forecast(**FIELDS | {field: value})


def test_lookups():
    assert (F.horizon, F.point(3), F.spread(1), BARE.spread(99), F.quantile(3, 0.7)) == pytest.approx(
        (3, 54, 2, None, 60)
    )
    assert (F.quantile(1, 0.9 + 5e-13), F.quantile(1, 0.1 - 5e-13)) == (56, 46)
    assert Forecast(0, (1,), (0,), None, (0.5,), ((3,),)).quantile(1, 0.5) == 3
    for call in (lambda: F.point(2), lambda: F.spread(-1), lambda: F.quantile(2, nan), lambda: nonconformity(F, 2, 1)):
        with pytest.raises(KeyError):
            call()
    for call in (lambda: BARE.quantile(9, 0.5), lambda: F.quantile(1, nan), lambda: F.quantile(1, 0.91)):
        with pytest.raises(ValueError, match="level"):
            call()


def test_scores_and_intervals():
    assert (nonconformity(F, 3, 44), nonconformity(F, 3, 44, "scaled", alpha="ignored")) == (10, 2.5)
    assert (interval(F, 3, 1.5), interval(F, 3, 1.5, "scaled")) == ((52.5, 55.5), (48, 60))
    assert interval(F, 3, -2) == interval(F, 3, -inf, "scaled") == (54, 54)
    assert nonconformity(F, 1, 53, "cqr", alpha=0.2) == -3
    assert [interval(F, 1, t, "cqr", alpha=0.2) for t in (1, -8, -inf)] == [(45, 57), (51, 51), (51, 51)]
    assert interval(BARE, 99, inf, "scaled") == interval(F, 3, 1e308, "scaled") == (-inf, inf)
    assert nonconformity(Forecast(0, (1,), (-1e308,)), 1, 1e308) == inf


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: nonconformity(F, 1, nan), "y"),
        (lambda: nonconformity(F, 1, 1, "other"), "score"),
        (lambda: nonconformity(F, 1, 1, "cqr"), "alpha"),
        (lambda: nonconformity(BARE, 0, 1, "scaled"), "scale"),
        (lambda: interval(F, 1, inf, "cqr", alpha=1), "alpha"),
        (lambda: interval(F, 1, nan), "threshold"),
    ],
)
def test_bad_scores(call, name):
    with pytest.raises(ValueError, match=name):
        call()
