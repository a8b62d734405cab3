"""The forecaster's settings, checked once."""

import json
import numbers
from dataclasses import dataclass
from typing import Any

from esrnn import _core
from esrnn._checks import choice, integer, several, thread_limit
from esrnn._data import holidays
from esrnn._data.frequency import Frequency, parse_frequency
from esrnn._data.moments import Moment
from esrnn._data.schema import Schema
from esrnn.forecaster.events import Event, read_events, read_ignore

CHOICES: dict[str, tuple[Any, ...]] = {
    "backbone": ("mean", "select", "holt", "damped", "theta"),
    "corrector": ("auto", "pretrained", "none", "bias", "linear", "lstm", "esn"),
    "gaps": ("auto", "missing", "zero"),
    "nonnegative": ("auto", True, False),
    "errors": ("warn", "raise"),
    "progress": (None, True, False),
}
MAX_STATIC = 64
CHANGEABLE = ("events", "errors", "n_jobs", "progress", "alias", "id_col", "time_col", "target_col")
"""The settings that a fitted model can follow a change of."""


@dataclass(frozen=True)
class Settings:
    h: int
    freq: str | int | None
    season_length: Any
    backbone: str
    corrector: str
    regressors: tuple[str, ...]
    holidays: str | None
    events: tuple[Event, ...]
    static: tuple[str, ...]
    ignore: str | tuple[tuple[Moment, Moment], ...] | None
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
            "static": several(self.static),
            "events": read_events(self.events, [self.id_col, *several(self.static)]),
            "ignore": read_ignore(self.ignore),
            "effort": float(self.effort),
            "seed": integer("seed", self.seed, 0, 2**64 - 1),
            "n_jobs": None if self.n_jobs is None else integer("n_jobs", self.n_jobs, -1),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check_columns()
        if self.holidays is not None and not self.holiday_column:
            holidays.check_code(self.holidays)
        thread_limit(self.n_jobs)
        _core.check_settings(self.for_core(event_names=len({event.name for event in self.events})))

    def _check_columns(self) -> None:
        names = [self.id_col, self.time_col, self.target_col, self.alias, *self.regressors]
        if not all(isinstance(name, str) for name in [*names, *self.static]):
            raise TypeError(
                f"id_col, time_col, target_col, alias, regressors and static must be text, got {[*names, *self.static]}"
            )
        if len(set(names)) < len(names):
            raise ValueError(f"id_col, time_col, target_col, alias and regressors must all differ, got {names}")
        if (
            len(set(self.static)) < len(self.static)
            or set(self.static) & set(names[1:])
            or len(self.static) > MAX_STATIC
        ):
            raise ValueError(
                f"static must name at most {MAX_STATIC} columns with no other role, once each; got {list(self.static)}"
            )
        if not isinstance(self.holidays, str | None):
            raise TypeError(
                f"holidays must be a code such as 'US' or 'DE-BY', or a column's name; got {self.holidays!r}"
            )

    @property
    def holiday_column(self) -> str | None:
        """The column of codes, if `holidays` names one."""
        is_column = self.holidays is not None and (
            self.holidays in (self.id_col, *self.static) or not holidays.is_code(self.holidays)
        )
        return self.holidays if is_column else None

    @property
    def ignored_ranges(self) -> tuple[tuple[Moment, Moment], ...]:
        return self.ignore if isinstance(self.ignore, tuple) else ()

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
        attributes = tuple(
            name for name in dict.fromkeys([*self.static, *several(self.holiday_column)]) if name != self.id_col
        )
        marks = self.ignore if isinstance(self.ignore, str) else None
        return Schema(self.id_col, self.time_col, self.target_col, self.regressors, attributes, marks, self.threads)

    def for_core(self, **settled: Any) -> str:
        """The core's settings as JSON. `settled` holds those that depend on the data."""
        own = {
            "horizon": self.h,
            "frequency": {"kind": "integer", "step": 1},
            "seasons": several(self.season_length),
            "detect_seasons": self.season_length is None,
            "holiday_names": None,
            "event_names": 0,
            "regressors": [],
            "nonnegative": None if self.nonnegative == "auto" else self.nonnegative,
        }
        return json.dumps(
            own | {name: getattr(self, name) for name in ("backbone", "corrector", "effort", "seed")} | settled
        )
