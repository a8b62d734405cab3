import io

import holidays
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from helpers import long, shops

TIMES = pd.date_range("2021-01-01", periods=1100)
FAIRS = pd.DataFrame({"name": "fair", "start": TIMES[40::90]})


def causes(count=6):
    """Holidays add 50%, fairs 25% and blue shelves 20%, and the price's elasticity is -1.5."""
    rng, shape = np.random.default_rng(0), (count, len(TIMES))
    price, is_blue = np.repeat(rng.uniform(4, 6, shape), 7, axis=1)[:, : shape[1]], rng.random(shape) < 0.3
    is_holiday = TIMES.isin(pd.to_datetime(list(holidays.US(years=range(2021, 2025)))))
    days = (1 + 0.5 * is_holiday) * (1 + 0.25 * TIMES.isin(FAIRS.start)) * (1 + 0.3 * (TIMES.dayofweek > 4))
    y = 1000 * days * price**-1.5 * (1 + 0.2 * is_blue) * rng.lognormal(0, 0.05, shape)
    shelf = np.where(is_blue, "blue", "any").ravel()
    return long(y, TIMES).assign(price=price.ravel(), shelf=shelf, noise=rng.normal(size=y.size))


@pytest.fixture(scope="module")
def model():
    never = pd.DataFrame({"name": ["launch"], "start": [pd.Timestamp("2030-01-01")]})
    told = {"holidays": "US", "events": pd.concat([FAIRS, never]), "regressors": ["price", "shelf", "noise"]}
    return ESRNN(14, **told).fit(causes())


def plan(model, price=5.0):
    return model.future_frame().assign(price=price, shelf="any", noise=0.0)


def test_effects_are_recovered_with_intervals_that_cover(model):
    effects = model.effects(level=99).set_index("name")
    for name, truth in {"Labor Day": 50, "fair": 25, "shelf=blue": 20, "price": -1.5}.items():
        assert effects.effect[name] == pytest.approx(truth, rel=0.1)
        assert effects.lower[name] < truth < effects.upper[name]
    verdicts = effects.verdict[["fair", "price", "noise", "launch"]]
    assert verdicts.tolist() == ["raises", "lowers", "none", "unknown"]
    own = model.effects(by="series").query("name == 'price'")
    assert own.unique_id.nunique() == 6 and own.effect.between(-1.65, -1.35).all()


def test_a_higher_price_never_raises_the_forecast(model):
    points = [model.predict(X_df=plan(model, price)).ESRNN for price in np.geomspace(1, 25, 30)]
    assert (np.diff(points, axis=0) <= 0).all() and (points[-1] < 0.7 * points[0]).all()


@pytest.mark.parametrize("detail", [False, True])
def test_components_add_up_over_the_history_too(model, detail):
    parts = model.components(X_df=plan(model), detail=detail, history=True)
    assert len(parts) == 6 * (len(TIMES) + 14)
    np.testing.assert_allclose(parts.iloc[:, 3:].sum(axis=1), parts.ESRNN, rtol=1e-9)
    if detail:
        assert {"trend", "season_week", "holidays", "events", "price", "shelf", "correction"} < set(parts)
        fairs = parts[parts.ds.isin(FAIRS.start)]
        assert (fairs.events / (fairs.ESRNN - fairs.events)).median() == pytest.approx(0.25, abs=0.05)
        assert parts.noise.abs().mean() < 0.02 * parts.price.abs().mean()


def assert_shows_with_titles_apart(figure):
    assert figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(io.BytesIO())
    boxes = [axes._left_title.get_window_extent() for axes in figure.axes]
    assert not any(box.overlaps(other) for at, box in enumerate(boxes) for other in boxes[:at])


def test_figures_show_by_themselves(model):
    figure = model.plot_components("s002", [80], X_df=plan(model))
    assert {"s002", "trend", "holidays", "price"} < {axes.get_title("left") for axes in figure.axes}
    assert_shows_with_titles_apart(figure)
    frame = shops().assign(item=lambda frame: frame.item + " $with a $very long name" * 8)
    nested = ESRNN(7, id_col=["store", "item"], hierarchy=[[], ["store"]], corrector="pretrained").fit(frame)
    for figure in (nested.plot(), nested.plot_backtest(), nested.plot_components({"store": 2})):
        assert_shows_with_titles_apart(figure)
    assert figure.axes[0].get_title("left") == "store 2"
