import io

import pandas as pd
import pytest
from commands import assert_gives, csv
from esrnn import ESRNN
from helpers import long, seasonal, shops

FRAME = shops(80).astype({"store": str})
PAST, FUTURE = FRAME[FRAME.ds < "2023-03-20"], FRAME[FRAME.ds >= "2023-03-20"].drop(columns=["y", "region"])


def values(result):
    assert result[0] == 0, result[2]
    return pd.read_csv(io.StringIO(result[1]), float_precision="round_trip").iloc[:, -1].tolist()


def test_every_setting_has_an_option(run):
    events = pd.DataFrame({"name": "fair", "start": ["2023-02-14", "2023-03-21"], "store": "2"})
    FUTURE.to_excel("plan.xlsx", index=False)
    events.assign(start=["14.02.2023", "21.03.2023"]).rename(columns=str.title).to_csv(
        "events.csv", sep=";", index=False
    )
    options = "--regressors price --future plan.xlsx --holidays US --events events.csv --static region --point mean"
    options += " --hierarchy total region region/item --bounds 0 none --ignore 2023-01-10..2023-01-12 --quantiles 0.9"
    settings = {"regressors": ["price"], "holidays": "US", "events": events, "static": ["region"], "bounds": (0, None)}
    settings |= {"hierarchy": [[], ["region"], ["region", "item"]], "ignore": [("2023-01-10", "2023-01-12")]}
    model = ESRNN(3, id_col=["store", "item"], **settings).fit(PAST)
    result = run(csv(PAST), *options.split())
    assert result[1].startswith("group,region,store,item,ds,ESRNN,") and "'store' and 'item' as the ids" in result[2]
    assert values(result) == model.predict(X_df=FUTURE, quantiles=[0.9]).iloc[:, -1].tolist()
    total = model.predict_total(X_df=FUTURE, quantiles=[0.9])
    assert values(run(csv(PAST), *options.split(), "--total")) == total.iloc[:, -1].tolist()


def test_a_column_may_mark_what_to_ignore_and_forecasts_may_start_later(run):
    frame = PAST.assign(out=PAST.index % 11 == 0)
    expected = ESRNN(3, id_col=["store", "item"], ignore="out").fit(frame).predict(start="2023-04-01")
    assert values(run(csv(frame), "--ignore", "out", "--start", "2023-04-01")) == expected.ESRNN.tolist()


def test_the_file_may_follow_an_option_that_takes_several_names(run):
    assert run(csv(long(seasonal(2))), command=("forecast", "--id-col", "unique_id", "in.csv", "-H", "1"))[0] == 0


@pytest.mark.parametrize("is_from_python", [False, True])
def test_update_adds_rows_to_a_saved_model(run, shell, is_from_python):
    frame = long(seasonal(3, 40).round()).assign(unique_id=lambda frame: frame.unique_id.str[-1].astype(int))
    old, new = (
        frame[(frame.ds < "2018") & (frame.unique_id < 2)],
        frame[(frame.ds >= "2017-12") | (frame.unique_id == 2)],
    )
    model = ESRNN(3, corrector="pretrained").fit(old)
    model.save("model") if is_from_python else run(csv(old), "--corrector", "pretrained", "--save", "model")
    code, _, messages = run(csv(new.rename(columns={"ds": "Month"}), sep=";"), command=("update", "model", "in.csv"))
    assert code == 0 and "added 48 rows and 1 series, and replaced 2 rows" in messages
    expected = model.update(new).predict(h=5).astype({"unique_id": str})
    assert_gives(shell("forecast --model model -H 5"), expected)
    assert ESRNN.load("model").predict(h=5)["ESRNN"].to_numpy().tolist() == expected.ESRNN.tolist()
    assert run("unique_id,ds,y\n1,2018-05-17,3\n", command=("update", "model", "in.csv"))[0] == 2
    assert_gives(shell("forecast --model model -H 5"), expected)
