"""The forecaster's settings, checked once."""

import json
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from esrnn import _core
from esrnn._checks import choice, integer, several, thread_limit
from esrnn._data.frequency import Frequency, parse_frequency
from esrnn._data.schema import Schema

CHOICES: dict[str, tuple[Any, ...]] = {
    "backbone": ("mean", "select", "holt", "damped", "theta"),
    "corrector": ("auto", "none", "bias", "linear", "lstm", "esn"),
    "gaps": ("auto", "missing", "zero"),
    "nonnegative": ("auto", True, False),
    "errors": ("warn", "raise"),
    "progress": (None, True, False),
}
CHANGEABLE = ("errors", "n_jobs", "progress", "alias", "id_col", "time_col", "target_col")
"""The settings that training does not depend on."""


@dataclass(frozen=True)
class Settings:
    h: int
    freq: str | int | None
    season_length: Any
    backbone: str
    corrector: str
    regressors: tuple[str, ...]
    effort: float
    gaps: str
    nonnegative: str | bool
    errors: str
    seed: int
    n_jobs: int | None
    id_col: str
    time_col: str
    target_col: str
    alias: str
    progress: bool | None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            object.__setattr__(self, name, choice(name, getattr(self, name), choices))
        if not isinstance(self.effort, numbers.Real):
            raise TypeError(f"effort must be a number, got {self.effort!r}")
        if not 0 < self.effort < float("inf"):
            raise ValueError(f"effort must be above 0 and finite, got {self.effort}")
        seasons = [integer("season_length", period) for period in several(self.season_length)]
        frequency = self.frequency
        plain = {
            "h": integer("h", self.h),
            "freq": int(self.freq) if isinstance(self.freq, numbers.Integral) else frequency and self._freq_text(),
            "season_length": seasons[0] if len(seasons) == 1 else seasons or None,
            "regressors": several(self.regressors),
            "effort": float(self.effort),
            "seed": integer("seed", self.seed, 0, 2**64 - 1),
            "n_jobs": None if self.n_jobs is None else integer("n_jobs", self.n_jobs, -1),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        names = [self.id_col, self.time_col, self.target_col, self.alias, *self.regressors]
        if not all(isinstance(name, str) for name in names):
            raise TypeError(f"id_col, time_col, target_col, alias and regressors must be text, got {names}")
        if len(set(names)) < len(names):
            raise ValueError(f"id_col, time_col, target_col, alias and regressors must all differ, got {names}")
        thread_limit(self.n_jobs)
        _core.check_settings(self.for_core(self.h, seasons, 0))

    def _freq_text(self) -> str:
        return str(getattr(self.freq, "freqstr", self.freq))

    @property
    def frequency(self) -> Frequency | None:
        return None if self.freq is None else parse_frequency(self.freq)

    @property
    def threads(self) -> int | None:
        return thread_limit(self.n_jobs)

    @property
    def schema(self) -> Schema:
        return Schema(self.id_col, self.time_col, self.target_col, self.regressors, self.threads)

    def for_core(self, horizon: int, seasons: Iterable[int], columns: int) -> str:
        shared = {name: getattr(self, name) for name in ("backbone", "corrector", "effort", "seed")}
        nonnegative = None if self.nonnegative == "auto" else self.nonnegative
        return json.dumps(
            {"horizon": horizon, "seasons": list(seasons), "regressors": columns, "nonnegative": nonnegative, **shared}
        )
