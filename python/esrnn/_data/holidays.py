"""Public holidays, from the `holidays` package."""

import re
import warnings
from collections import Counter
from datetime import date
from functools import lru_cache
from typing import Any

from esrnn._extras import require
from esrnn.errors import DataError

_YEARS = range(1900, 2101)
"""The package has rules for no others."""
_EPOCH = date(1970, 1, 1).toordinal()
_WEEKLY = 40
"""A name with more days than this in a year is a weekday, as Sweden's Sundays are."""


def is_code(text: str) -> bool:
    """Whether it is spelled like a country, with or without a subdivision."""
    return re.fullmatch(r"[A-Z]{2,3}(-.+)?", text) is not None


def _open(code: str, **options: Any) -> Any:
    country, _, subdivision = code.strip().partition("-")
    try:
        return require("holidays", "holidays").country_holidays(country.upper(), subdivision or None, **options)
    except NotImplementedError as error:
        raise DataError(
            f"holidays has the code {code!r}, which is not known: {error}; use one such as 'US' or 'DE-BY'"
        ) from None


@lru_cache(maxsize=1024)
def check_code(code: str) -> str | None:
    """Returns the language of its names, which must not depend on the machine's."""
    calendar = _open(code)
    language: str | None = "en_US" if "en_US" in calendar.supported_languages else calendar.default_language
    return language


@lru_cache(maxsize=4096)
def _decade(code: str, decade: int) -> dict[int, str]:
    years = [year for year in range(10 * decade, 10 * decade + 10) if year in _YEARS]
    with warnings.catch_warnings(action="ignore"):  # it warns of years that it has only estimates for
        calendar = _open(code, years=years, language=check_code(code))
    named = [(day, re.sub(r"\s*\(.*\)", "", name)) for day in calendar for name in calendar.get_list(day)]
    counts = Counter(name for _, name in named)
    return {day.toordinal() - _EPOCH: name for day, name in reversed(named) if counts[name] <= _WEEKLY * len(years)}


def between(code: str, first_day: int, last_day: int) -> dict[int, str]:
    """The name of each holiday, by its day since 1970. An observed day has the name of its holiday."""
    first, last = (min(max(1970 + round(day / 365.25), _YEARS[0]), _YEARS[-1]) for day in (first_day, last_day))
    decades = (_decade(code, decade) for decade in range((first - 1) // 10, (last + 1) // 10 + 1))
    return {day: name for decade in decades for day, name in decade.items() if first_day <= day <= last_day}
