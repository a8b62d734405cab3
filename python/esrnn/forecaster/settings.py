"""The forecaster's settings, checked once."""

import json
import math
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
    "point": ("auto", "median", "mean"),
    "gaps": ("auto", "missing", "zero"),
    "nonnegative": ("auto", True, False),
    "errors": ("warn", "raise"),
    "progress": (None, True, False),
}
MAX_STATIC = 64
CHANGEABLE = ("events", "point", "errors", "n_jobs", "progress", "alias", "id_col", "time_col", "target_col")
"""The settings that a fitted model can follow a change of."""


def _read_hierarchy(hierarchy: Any, id_cols: tuple[str, ...]) -> tuple[tuple[str, ...], ...] | None:
    """Each grouping once, and without the bottom, which every hierarchy has."""
    given = several(hierarchy)
    if not all(
        isinstance(grouping, list | tuple) and all(isinstance(name, str) for name in grouping) for grouping in given
    ):
        raise TypeError(f"hierarchy must be a list of lists of columns, such as [[], ['region']]; got {hierarchy!r}")
    distinct = {frozenset(grouping): tuple(dict.fromkeys(grouping)) for grouping in given}
    groupings = tuple(grouping for names, grouping in distinct.items() if not names >= set(id_cols))
    if len(groupings) > _core.MAX_GROUPINGS:
        raise ValueError(f"hierarchy has {len(groupings)} groupings; the limit is {_core.MAX_GROUPINGS}")
    if given and not groupings:
        raise ValueError(
            f"hierarchy needs a grouping above the series themselves, such as [] for the total; got {hierarchy!r}"
        )
    return groupings or None


def _read_bounds(bounds: Any) -> tuple[float | None, float | None] | None:
    if bounds is None:
        return None
    if len(ends := several(bounds)) != 2 or not all(isinstance(end, numbers.Real | None) for end in ends):
        raise TypeError(f"bounds must be (low, high), each a number or None; got {bounds!r}")
    low, high = (none if end is None else float(end) for end, none in zip(ends, (-math.inf, math.inf), strict=True))
    if not low < high:
        raise ValueError(f"bounds must be (low, high) with low below high; got {bounds!r}")
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None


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
    hierarchy: tuple[tuple[str, ...], ...] | None
    point: str
    bounds: tuple[float | None, float | None] | None
    effort: float
    gaps: str
    nonnegative: str | bool
    errors: str
    seed: int
    n_jobs: int | None
    id_col: str | tuple[str, ...]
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
            "events": read_events(self.events, [*self.id_cols, *several(self.static)]),
            "hierarchy": _read_hierarchy(self.hierarchy, self.id_cols),
            "bounds": _read_bounds(self.bounds),
            "id_col": self.id_cols[0] if len(self.id_cols) == 1 else self.id_cols,
            "ignore": read_ignore(self.ignore),
            "effort": float(self.effort),
            "seed": integer("seed", self.seed, 0, 2**64 - 1),
            "n_jobs": None if self.n_jobs is None else integer("n_jobs", self.n_jobs, -1),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check_columns()
        if self.hierarchy and self.point == "median":
            raise ValueError("point='median' cannot go with a hierarchy, since medians do not add up")
        if self.nonnegative is True and self.limits[1] < 0:
            raise ValueError(f"nonnegative=True contradicts bounds={self.bounds}")
        if self.holidays is not None and not self.holiday_column:
            holidays.check_code(self.holidays)
        thread_limit(self.n_jobs)
        _core.check_settings(self.for_core(event_names=len({event.name for event in self.events})))

    def _check_columns(self) -> None:
        names = [*self.id_cols, self.time_col, self.target_col, self.alias, *self.regressors]
        if not self.id_cols or not all(isinstance(name, str) for name in [*names, *self.static]):
            raise TypeError(
                f"id_col, time_col, target_col, alias, regressors and static must be text, got {[*names, *self.static]}"
            )
        if len(set(names)) < len(names):
            raise ValueError(f"id_col, time_col, target_col, alias and regressors must all differ, got {names}")
        if (
            len(set(self.static)) < len(self.static)
            or set(self.static) & set(names[len(self.id_cols) :])
            or len(self.static) > MAX_STATIC
        ):
            raise ValueError(
                f"static must name at most {MAX_STATIC} columns with no other role, once each; got {list(self.static)}"
            )
        if taken := set(self.key_columns) & set(names[len(self.id_cols) :]):
            raise ValueError(f"hierarchy must name id or static columns, but {min(taken)!r} has another role")
        if not isinstance(self.holidays, str | None):
            raise TypeError(
                f"holidays must be a code such as 'US' or 'DE-BY', or a column's name; got {self.holidays!r}"
            )

    @property
    def id_cols(self) -> tuple[str, ...]:
        return several(self.id_col)

    @property
    def key_columns(self) -> tuple[str, ...]:
        """The columns that name the series of a result: any others that the hierarchy groups by, then the id's."""
        grouped = (name for grouping in self.hierarchy or () for name in grouping if name not in self.id_cols)
        return (*dict.fromkeys(grouped), *self.id_cols)

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.bounds or (None, None)
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def holiday_column(self) -> str | None:
        """The column of codes, if `holidays` names one."""
        is_column = self.holidays is not None and (
            self.holidays in (*self.id_cols, *self.static) or not holidays.is_code(self.holidays)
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
        named = dict.fromkeys([*self.static, *several(self.holiday_column), *self.key_columns])
        attributes = tuple(name for name in named if name not in self.id_cols)
        marks = self.ignore if isinstance(self.ignore, str) else None
        return Schema(self.id_cols, self.time_col, self.target_col, self.regressors, attributes, marks, self.threads)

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
