"""What training reads of the data, in a form that parts of it can be merged in."""

import functools
from dataclasses import dataclass

import numpy as np

from esrnn._data.frequency import Frequency
from esrnn._data.rows import Rows
from esrnn._data.sampling import find_frequency
from esrnn._data.timeline import Timeline
from esrnn.forecaster import regressors
from esrnn.forecaster.settings import Settings


@dataclass(frozen=True)
class Sample:
    rows: Rows
    """At least the training pool."""
    latest: Rows
    """A series that has the data's last time."""
    counted: regressors.Census
    series_count: int

    @classmethod
    def of(cls, rows: Rows) -> "Sample | None":
        return cls(rows, rows.latest(), regressors.census(rows), len(rows.ids)) if len(rows.ids) else None

    @classmethod
    def merge(cls, samples: list["Sample"]) -> "Sample":
        rows = functools.reduce(Rows.joined, (sample.rows for sample in samples))
        latest = max((sample.latest.on_clock(rows.clock) for sample in samples), key=lambda series: series.ticks[-1])
        counted = regressors.merge_censuses([sample.counted for sample in samples])
        return cls(rows.take(np.sort(rows.pool())), latest, counted, sum(sample.series_count for sample in samples))

    def frequency(self, settings: Settings) -> Frequency:
        return find_frequency(Timeline(self.rows), settings.frequency, settings.gaps)
