"""The streams whose labels depend on the time or on earlier rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.plugins.streams.made_rows import rows
from workbench.plugins.streams import DeliveryDelays, FlightDelays, Lag


def test_lag_stream_needs_the_last_ten_rows():
    batch = rows(Lag(), 100_000)
    x = np.column_stack([batch.x, *(np.roll(batch.x[:, 2], lag) for lag in range(1, 11))])[10:]
    y = batch.y[10:]
    full, bare = LinearRegression().fit(x, y), LinearRegression().fit(x[:, :3], y)
    assert full.coef_ == pytest.approx([2, 3, *(5 * 0.7**lag for lag in range(11))], abs=0.012)
    assert np.abs(full.predict(x) - y).mean() == pytest.approx(0.080, abs=0.001)
    assert np.abs(full.predict(x) - y).max() < 0.55
    assert np.abs(bare.predict(x[:, :3]) - y).mean() >= 0.39


@pytest.mark.parametrize("time_dependent", [True, False])
def test_delivery_rule(time_dependent):
    batch = rows(DeliveryDelays(noise=0, rows_per_day=500, time_dependent=time_dependent), 9000)
    times = pd.to_datetime(batch.extras[batch.schema.time], unit="s")
    assert times[500] - times[0] == pd.Timedelta(days=1) and times.is_monotonic_increasing
    for (distance, stops, weather, hour, weekday), late, time in zip(batch.x, batch.y, times, strict=True):
        assert (hour, weekday) == (time.hour, time.weekday())
        rush = hour in (7, 8, 9, 16, 17, 18)
        traffic = 0 if hour < 6 or hour >= 22 else 4 if weekday >= 5 else 18 if rush else 8
        minutes = 0.6 * distance + 2 * stops + [0, 4, 10][int(weather)] + (traffic if time_dependent else 8)
        assert late == (minutes > 30)


def test_accuracy_oscillates_only_when_the_rule_depends_on_time():
    def swing(stream):
        batch = rows(stream, 4800 * 7)
        right = LogisticRegression().fit(batch.x, batch.y).predict(batch.x) == batch.y
        return right.reshape(-1, 600).mean(axis=1).std()

    assert swing(DeliveryDelays()) > 3 * swing(DeliveryDelays(time_dependent=False))


def test_recent_unlabelled_flights_help_more_than_late_labels():
    batch = rows(FlightDelays(), 50_000)
    frame = pd.DataFrame(batch.x, columns=[column.name for column in batch.schema.features])
    assert (frame.Origin != frame.Dest).all()
    frame["late"] = batch.y
    by_dest = frame.groupby("Dest")
    frame["recent"] = by_dest.DepDelay.transform(lambda delays: delays.shift().rolling(10).mean())
    # A label delay of 1,000 rows is about 100 flights to one airport.
    frame["labels"] = by_dest.late.transform(lambda labels: labels.shift(100).rolling(10).mean())
    frame = frame.dropna()

    def accuracy(*added):
        x = frame[["DepDelay", "TaxiOut", *added]]
        return LogisticRegression().fit(x, frame.late).score(x, frame.late)

    assert accuracy("recent") > max(accuracy(), accuracy("labels")) + 0.08
