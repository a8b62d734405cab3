"""The field suite: real tasks in a folder, their windows, and how a forecast of them is scored."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

DECILES = np.arange(1, 10) / 10


def naive_errors(history, season):
    """Each series' mean absolute change over a season, or over one step if it has no whole season."""
    values = history.groupby("unique_id").y
    seasonal, plain = (values.diff(lag).abs().groupby(history.unique_id).mean() for lag in (season, 1))
    return seasonal.where(seasonal.notna(), plain)


@dataclass
class Window:
    history: pd.DataFrame
    future: pd.DataFrame
    scale: np.ndarray


@dataclass
class Task:
    path: Path
    name: str
    group: str
    freq: str
    season: int
    h: int
    window_count: int
    known: list
    static: list
    country: str | None
    hierarchy: list | None

    @cached_property
    def frame(self):
        return pd.read_parquet(self.path).sort_values(["unique_id", "ds"], ignore_index=True)

    @cached_property
    def windows(self):
        """Back to back at the end of the data, each with the series that can be scored in it."""
        frame, times, windows = self.frame, np.unique(self.frame.ds), []
        for first in range(len(times) - self.window_count * self.h, len(times), self.h):
            history = frame[frame.ds < times[first]]
            future = frame[frame.ds.between(times[first], times[first + self.h - 1])]
            scale, ahead = naive_errors(history, self.season), future.groupby("unique_id").y
            scored = scale.index[scale > 0].intersection(
                ahead.size().index[(ahead.size() == self.h) & (ahead.count() > 0)]
            )
            if len(scored):
                kept = (part[part.unique_id.isin(scored)] for part in (history, future))
                windows.append(Window(*kept, scale[scored.sort_values()].to_numpy()))
        return windows

    def score(self, forecasts):
        """MASE, quantile loss and 80% coverage of an array of series × steps × deciles for each window."""
        actual = np.concatenate([window.future.y.to_numpy(float) for window in self.windows]).reshape(-1, self.h)
        scale, errors = (
            np.concatenate([window.scale for window in self.windows]),
            actual[..., None] - np.concatenate(forecasts),
        )
        assert np.isfinite(errors[~np.isnan(actual)]).all()
        pinball = np.where(errors > 0, DECILES * errors, (DECILES - 1) * errors).mean(axis=2)
        mase, loss = (np.mean(np.nanmean(each, axis=1) / scale) for each in (np.abs(errors[..., 4]), 2 * pinball))
        covered = (errors[..., 0] >= 0) & (errors[..., -1] <= 0)
        return {"mase": mase, "sql": loss, "cover80": covered[~np.isnan(actual)].mean()}


def load(folder):
    keys = "name", "group", "freq", "season", "h", "windows", "known", "static", "country", "hierarchy"
    entries = json.loads((Path(folder) / "tasks.json").read_text())
    return [Task(Path(folder) / f"{entry['name']}.parquet", *(entry[key] for key in keys)) for entry in entries]
